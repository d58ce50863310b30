! The kernel overwrites all of y, but y is copied in.
! options: --profile
! exit: 0
program main
  implicit none
  integer :: y(1000), i
  y = 0
  !$omp target map(tofrom: y) ! expect: unused-transfer
  do i = 1, 1000
    y(i) = 2 * (i - 1)
  end do
  !$omp end target
  print '(I0)', y(1000)
end program
