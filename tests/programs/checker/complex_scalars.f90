! Flang passes the shorter scalar by value, and maps the longer one `to`.
program main
  complex :: narrow
  complex(8) :: wide
  narrow = 0; wide = 0
  !$omp target
  narrow = 1; wide = 1
  !$omp end target
  print *, narrow ! expect: lost-scalar-write
  print *, wide   ! expect: stale-read
end program
