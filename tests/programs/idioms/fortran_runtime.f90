! Stale arrays are overwritten by internal I/O, random_number and reshape before they are used.
! stdout: 6 T 10 4
program main
  implicit none
  type pair
    integer :: first, unset
  end type
  integer :: a(3), grid(2, 2), i
  real :: r(4)
  character(8) :: text = '1 2 3'
  type(pair) :: made(2)
  type(pair), allocatable :: kept(:)
  a = 0; grid = 0; r = 0
  !$omp target map(to: a, grid, r) map(from: made)
  a = 9; grid = 9; r = 9
  do i = 1, 2
    made(i)%first = 2
  end do
  !$omp end target
  read(text, *) a
  call random_number(r)
  grid = reshape([1, 2, 3, 4], [2, 2])
  kept = made
  kept(1) = made(2)
  print '(I0,1X,L1,2(1X,I0))', sum(a), all(r < 1), sum(grid), sum(kept%first)
end program
