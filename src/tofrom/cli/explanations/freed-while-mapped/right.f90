! The array is unmapped first and deallocated second.
! stdout: 3
program main
  implicit none
  integer, allocatable :: work(:)
  integer :: first
  allocate(work(4))
  work = 2
  !$omp target enter data map(to: work)
  !$omp target map(from: first)
  first = work(1) + 1
  !$omp end target
  !$omp target exit data map(release: work)
  deallocate(work)
  print '(I0)', first
end program
