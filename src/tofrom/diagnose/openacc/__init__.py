"""Findings about an OpenACC program, which are worked out in OpenMP's terms and then put in its own."""
