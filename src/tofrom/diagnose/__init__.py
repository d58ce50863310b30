"""Turning evidence into findings: names, source lines, a short history and the mend."""
