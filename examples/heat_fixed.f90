! An update sends the one value that the host changed.
! stdout: rod(1) = 100.0
program heat
  implicit none
  integer, parameter :: n = 64
  real :: rod(0:n + 1), next(n)
  integer :: step, i

  rod = 0
  !$omp target data map(tofrom: rod) map(alloc: next)
  do step = 1, 2
    rod(0) = 100 * step
    !$omp target update to(rod(0:0))
    !$omp target teams distribute parallel do
    do i = 1, n
      next(i) = (rod(i - 1) + rod(i + 1)) / 2
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      rod(i) = next(i)
    end do
  end do
  !$omp end target data
  print '(A,F5.1)', 'rod(1) = ', rod(1)
end program
