program main
  implicit none
  integer :: cells(100), i, total
  cells = 1
  total = 0
  !$omp target teams distribute parallel do map(tofrom: total)
  do i = 1, 100
    total = total + cells(i) ! expect: data-race
  end do
  print '(I0)', total
end program
