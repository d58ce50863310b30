! Correct: a kernel's private copies start with the host's values, and leave mapped storage alone.
! stdout: 29 40 3 8 16 8
program main
  implicit none
  integer :: x, fixed(4), scratch(4), seen, b(8), i
  integer, allocatable :: dynamic(:)
  integer, pointer :: p(:)
  allocate(dynamic(0:3), p(4))
  x = 1; fixed = 1; dynamic = 1; p = 1
  !$omp target data map(to: x, fixed, dynamic) map(tofrom: p)
  x = 3; fixed = 2; dynamic = 4
  !$omp target firstprivate(x, fixed, dynamic, p) private(scratch) map(from: seen)
  scratch = 1
  x = x + 1; fixed(1) = 0; dynamic(0) = 3; p = 2
  seen = x + fixed(1) + 3 * fixed(2) + dynamic(0) + 3 * dynamic(3) + 4 * scratch(2)
  !$omp end target
  !$omp target teams distribute parallel do firstprivate(x, fixed) map(from: b) nowait
  do i = 1, 8
    fixed(1) = fixed(1) + i
    b(i) = x + fixed(1) - i
    fixed(1) = fixed(1) - i
  end do
  !$omp end target teams distribute parallel do
  !$omp taskwait
  !$omp end target data
  print '(*(i0, :, 1x))', seen, sum(b), x, sum(fixed), sum(dynamic), sum(p)
end program
