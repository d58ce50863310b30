! The input goes one way.
! options: --profile
! stdout: 499500
program main
  implicit none
  integer :: x(1000), total, i
  x = [(i - 1, i = 1, 1000)]
  total = 0
  !$omp target map(to: x) map(tofrom: total)
  do i = 1, 1000
    total = total + x(i)
  end do
  !$omp end target
  print '(I0)', total
end program
