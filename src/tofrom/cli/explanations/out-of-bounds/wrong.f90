! The last iteration reads x(5), one element past the section.
program main
  implicit none
  integer :: x(5), slope(4), i
  x = [0, 1, 4, 9, 16]
  !$omp target map(to: x(1:4)) map(from: slope)
  do i = 1, 4
    slope(i) = x(i + 1) - x(i) ! expect: out-of-bounds
  end do
  !$omp end target
  print '(I0)', slope(4)
end program
