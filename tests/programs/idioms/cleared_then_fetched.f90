! The host clears its results before each fetch, to be sure that they come from the device.
! stdout: 30
program main
  implicit none
  integer :: results(4), step, i, total
  total = 0
  !$omp target enter data map(alloc: results)
  do step = 1, 2
    !$omp target teams distribute parallel do
    do i = 1, 4
      results(i) = i * step
    end do
    results = -1
    !$omp target update from(results)
    total = total + sum(results)
  end do
  !$omp target exit data map(delete: results)
  print '(i0)', total
end program
