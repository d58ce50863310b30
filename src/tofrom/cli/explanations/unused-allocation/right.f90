! Only what the kernel uses is mapped.
! options: --profile
! stdout: 1998
program main
  implicit none
  integer :: y(1000), i
  !$omp target data map(from: y)
  !$omp target
  do i = 1, 1000
    y(i) = 2 * (i - 1)
  end do
  !$omp end target
  !$omp end target data
  print '(I0)', y(1000)
end program
