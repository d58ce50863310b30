! Correct: a listed component, or an object listed beside a component, brings its allocatables.
! stdout: 1 1 1 1 0
program main
  use iso_c_binding
  use omp_lib
  type leaf
    integer, allocatable :: x(:), y(:)
  end type
  type tree
    type(leaf) :: one, other
    type(leaf), allocatable :: many(:)
  end type
  type(tree), target :: t
  type(leaf), target :: l
  allocate(t%one%x(2), t%other%x(2), t%many(2), l%x(2), l%y(2))
  allocate(t%many(2)%x(2))
  !$omp target data map(alloc: t%one, t%many) map(alloc: l, l%x)
  print '(*(I0,:,1X))', here(t%one%x), here(t%many(2)%x), here(l%x), here(l%y), here(t%other%x)
  !$omp end target data
contains
  integer function here(array)
    integer, target :: array(:)
    here = omp_target_is_present(c_loc(array), 0)
  end function
end program
