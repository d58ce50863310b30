! A kernel's output keeps its place among the host's.
! stdout: before
! stdout: inside 3
! stdout: after
program main
  implicit none
  integer :: n
  n = 3
  print '(A)', 'before'
  !$omp target map(to: n)
  print '(A,I0)', 'inside ', n
  !$omp end target
  print '(A)', 'after'
end program
