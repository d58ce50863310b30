"""Carrying out OpenACC. toolchain/openacc turns its directives into calls that arrive here."""
