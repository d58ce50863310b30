! Correct: a macro writes a map of a section with a single index.
! stdout: 3 60
#define OMP(text) !$omp text
program main
  implicit none
  integer, allocatable :: a(:, :, :)
  integer :: j
  allocate(a(3, 4, 5))
  a = 0; j = 2
  OMP(target map(tofrom: a(:, j, 3)))
  a(:, j, 3) = 20
  OMP(end target)
  print '(i0, 1x, i0)', count(a > 0), sum(a(:, j, 3))
end program
