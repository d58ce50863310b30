"""Calls to MPI. native/mpi_routines.py says what each routine reads and writes."""
