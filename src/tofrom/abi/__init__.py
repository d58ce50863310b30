"""What each LLVM release emits, turned into map items, kernels and globals."""
