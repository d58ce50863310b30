! Heat flow on a two-dimensional allocatable grid.
! stdout: 48832
program main
  implicit none
  integer, allocatable :: t(:, :), next(:, :)
  integer :: i, j, step
  allocate(t(0:7, 0:7), next(0:7, 0:7))
  t = 0; t(0, :) = 4096
  !$omp target data map(tofrom: t) map(alloc: next)
  do step = 1, 4
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, 6
      do i = 1, 6
        next(i, j) = (t(i - 1, j) + t(i + 1, j) + t(i, j - 1) + t(i, j + 1)) / 4
      end do
    end do
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, 6
      do i = 1, 6
        t(i, j) = next(i, j)
      end do
    end do
  end do
  !$omp end target data
  print '(I0)', sum(t)
end program
