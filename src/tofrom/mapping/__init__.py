"""OpenMP's mapping rules: map items go in, a plan comes out. No compiler or device is needed."""
