! The kernel only reads x, but x is copied back.
! options: --profile
! exit: 0
program main
  implicit none
  integer :: x(1000), total, i
  x = [(i - 1, i = 1, 1000)]
  total = 0
  !$omp target map(tofrom: x, total) ! expect: round-trip-transfer
  do i = 1, 1000
    total = total + x(i)
  end do
  !$omp end target
  print '(I0)', total
end program
