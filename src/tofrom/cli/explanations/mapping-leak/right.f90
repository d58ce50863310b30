! The enter has its exit.
! stdout: 7
program main
  implicit none
  integer, save :: table(4) = [7, 8, 9, 10]
  integer :: first
  !$omp target enter data map(to: table)
  !$omp target map(from: first)
  first = table(1)
  !$omp end target
  !$omp target exit data map(release: table)
  print '(I0)', first
end program
