"""Running PTX with no GPU: it is translated to C, which machine.c runs for the fake driver."""
