"""Everything before the program starts: finding LLVM, driving it, and our steps on the IR."""
