! A declare-target allocatable is allocated, mapped, unmapped and freed again, with other bounds.
! stdout: 3 15
module store
  integer, allocatable :: work(:)
  !$omp declare target(work)
contains
  subroutine cycle_once(n, total)
    integer :: n, total, i
    allocate(work(n))
    !$omp target enter data map(alloc: work)
    !$omp target teams distribute parallel do
    do i = 1, size(work)
      work(i) = i
    end do
    !$omp target update from(work)
    total = sum(work)
    !$omp target exit data map(delete: work)
    deallocate(work)
  end subroutine
end module
program main
  use store
  integer :: first, second
  call cycle_once(2, first)
  call cycle_once(5, second)
  print '(I0,1X,I0)', first, second
end program
