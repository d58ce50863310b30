! The array is deallocated while it is mapped.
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
  deallocate(work) ! expect: freed-while-mapped
  print '(I0)', first
end program
