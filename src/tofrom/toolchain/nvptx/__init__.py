"""Building a second image, for NVIDIA GPUs, with no CUDA toolkit."""
