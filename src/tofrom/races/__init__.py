"""Finding races: inside kernels under --races, and always around `nowait` constructs."""
