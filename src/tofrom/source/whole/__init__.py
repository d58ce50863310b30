"""A whole program, as its source shows it: procedures, calls, and what may touch each array."""
