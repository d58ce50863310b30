"""Finding races: inside kernels, and with work that nothing has waited for."""
