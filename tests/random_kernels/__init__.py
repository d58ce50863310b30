"""Seeded, correct and race-free kernels, whose results must be those of the serial program."""
