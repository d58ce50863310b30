"""Repairs of what the compilers emit. Each recognises its fault in the IR, not by a release."""
