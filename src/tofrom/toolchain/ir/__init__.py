"""As much of LLVM's C API as our steps need, through ctypes."""
