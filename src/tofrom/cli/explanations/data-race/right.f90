! stdout: 100
program main
  implicit none
  integer :: cells(100), i, total
  cells = 1
  total = 0
  !$omp target teams distribute parallel do reduction(+: total)
  do i = 1, 100
    total = total + cells(i)
  end do
  print '(I0)', total
end program
