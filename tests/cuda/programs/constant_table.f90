! llc widens the loads from a constant array after it has printed that array's alignment.
! stdout: 80200
program constant_table
  implicit none
  integer, parameter :: n = 20
  integer, allocatable :: grid(:, :)
  integer :: i
  allocate (grid(n, n))
  !$omp target map(tofrom: grid)
  grid(1, 1) = 0
  !$omp end target
  !$omp target map(tofrom: grid)
  grid(:, :) = reshape([(i, i = 1, n**2)], [n, n])
  !$omp end target
  print '(i0)', sum(grid)
end program
