! Results that the host takes up by array assignment and matmul.
! stdout: 77 3
program main
  implicit none
  real :: a(3, 3)
  real, allocatable :: kept(:, :)
  integer :: i, count
  a = 1; count = 0
  !$omp target map(tofrom: a) map(tofrom: count)
  do i = 1, 3
    a(i, i) = a(i, i) + i; count = count + 1
  end do
  !$omp end target
  kept = a
  print '(I0,1X,I0)', nint(sum(matmul(kept, kept))), count
end program
