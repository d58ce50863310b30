! Correct: data directives wait for kernels, and kernels for them, through `depend`.
! stdout: 200 400
program main
  implicit none
  integer :: a(100), b(100), token, i
  a = 1; b = 2
  !$omp target enter data map(to: a, b) depend(out: token) nowait
  !$omp target teams distribute parallel do depend(inout: token) nowait
  do i = 1, 100
    a(i) = 2 * a(i)
    b(i) = 2 * b(i)
  end do
  !$omp target update to(b) if(.false.) depend(inout: token) depend(out: a) nowait
  !$omp target update from(a) depend(inout: a) nowait
  !$omp taskwait depend(in: a)
  i = sum(a)
  !$omp target exit data map(from: b) map(release: a) depend(inout: token)
  print '(i0, 1x, i0)', i, sum(b)
end program
