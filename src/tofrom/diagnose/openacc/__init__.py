"""Findings about OpenACC are worked out in OpenMP's terms, and put into its own here."""
