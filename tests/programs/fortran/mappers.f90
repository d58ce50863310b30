! A declared mapper, an array of types with allocatable components, and nested ones.
! stdout: 12 21 7
module shapes
  type vector
    integer :: n
    integer, pointer :: data(:)
  end type
  !$omp declare mapper(vector :: v) map(v, v%data(1:v%n))
  type leaf
    integer, allocatable :: cells(:)
  end type
  type tree
    integer :: height
    type(leaf), allocatable :: leaves(:)
  end type
end module
program main
  use shapes
  implicit none
  type(vector) :: v
  type(leaf), allocatable :: row(:)
  type(tree) :: t
  integer :: i
  v%n = 4
  allocate(v%data(4), row(3), t%leaves(2))
  v%data = 1
  do i = 1, 3
    allocate(row(i)%cells(i)); row(i)%cells = i
  end do
  allocate(t%leaves(2)%cells(5))
  t%leaves(2)%cells = 0; t%height = 7
  !$omp target map(tofrom: v, row, t)
  v%data(:) = 3
  row(3)%cells(3) = 15
  t%leaves(2)%cells(4) = t%height
  !$omp end target
  print '(3(I0,:,1X))', sum(v%data), sum(row(3)%cells), sum(t%leaves(2)%cells)
end program
