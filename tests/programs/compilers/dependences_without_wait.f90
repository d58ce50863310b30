! Wrong: the update is ordered after the kernel, but nothing waits for the update.
program main
  implicit none
  integer :: a(100), token, i
  a = 1
  !$omp target data map(to: a)
  !$omp target teams distribute parallel do depend(inout: token) nowait
  do i = 1, 100
    a(i) = 2 * a(i)
  end do
  !$omp target update from(a) depend(inout: token) nowait
  print *, a(7) ! expect: data-race
  !$omp taskwait
  !$omp end target data
end program
