! Correct: a declare-target variable of the main program.
! stdout:  5
program declared
  integer, save :: table(2)
  !$omp declare target enter(table)
  table = 1
  !$omp target update to(table)
  !$omp target
  table(2) = table(1) + 4
  !$omp end target
  !$omp target update from(table)
  print *, table(2)
end
