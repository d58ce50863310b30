! Arrays of results that a clause made private, beside scratch space and a private pointer.
! exit: 0
module fields
  real :: in_module(64) = 0
end module

program main
  use fields
  implicit none
  real :: local(64), scratch(2), input(64), out(64)
  real, allocatable :: heap(:)
  real, pointer :: view(:)
  integer :: i
  allocate(heap(64), view(64), source=0.0)
  local = 0; scratch = 5; input = 1
  !$omp target teams distribute parallel do private(local, scratch)
  do i = 1, 64
    scratch = input(i)
    out(i) = scratch(1) + scratch(2)
    local(i) = out(i)
  end do
  print *, out(9), scratch(1), input(9)
  print *, local(9) ! expect: lost-scalar-write

  !$omp target map(tofrom: heap, view)
  !$omp parallel do default(firstprivate)
  do i = 1, 64
    heap(i) = heap(i) + 1
    in_module(i) = i
    view(i) = i
  end do
  !$omp end target
  print *, view(9), size(heap)
  print *, heap(9)        ! expect: lost-scalar-write
  print *, sum(in_module) ! expect: lost-scalar-write
  deallocate(heap, view)
end program
