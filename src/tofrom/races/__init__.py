"""Finding races: inside kernels, and around `nowait` constructs."""
