! The table is entered and never exited.
! exit: 0
program main
  implicit none
  integer, save :: table(4) = [7, 8, 9, 10]
  integer :: first
  !$omp target enter data map(to: table) ! expect: mapping-leak
  !$omp target map(from: first)
  first = table(1)
  !$omp end target
  print '(I0)', first
end program
