! The section includes the neighbour.
! stdout: 7
program main
  implicit none
  integer :: x(5), slope(4), i
  x = [0, 1, 4, 9, 16]
  !$omp target map(to: x(1:5)) map(from: slope)
  do i = 1, 4
    slope(i) = x(i + 1) - x(i)
  end do
  !$omp end target
  print '(I0)', slope(4)
end program
