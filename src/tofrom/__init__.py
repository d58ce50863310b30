"""An OpenMP offload runtime that says which map clause is wrong and how to mend it."""
