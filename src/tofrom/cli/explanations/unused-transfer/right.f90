! The output goes one way.
! options: --profile
! stdout: 1998
program main
  implicit none
  integer :: y(1000), i
  y = 0
  !$omp target map(from: y)
  do i = 1, 1000
    y(i) = 2 * (i - 1)
  end do
  !$omp end target
  print '(I0)', y(1000)
end program
