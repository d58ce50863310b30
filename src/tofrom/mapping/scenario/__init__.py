"""The Python API: directives as text, run by the real rules on a memory of Python values."""
