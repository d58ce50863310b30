"""Turning evidence into findings: names, source lines, a short history and the mend."""

from tofrom.runtime.reporting import find_packages

find_packages()
