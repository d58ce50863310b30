"""Following each mapped byte, in programs that were built with checks."""
