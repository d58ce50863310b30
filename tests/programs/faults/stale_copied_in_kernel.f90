! An array assignment in a kernel passes its source's staleness on to what comes back.
program main
  implicit none
  integer :: old(4), kept(4)
  old = 1
  !$omp target data map(to: old)
  old = 2
  !$omp target map(from: kept)
  kept = old
  !$omp end target
  !$omp end target data
  print '(I0)', kept(2) ! expect: stale-read
end program
