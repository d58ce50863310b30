! Correct: updates of components behind pointer and allocatable components, also from a macro.
! stdout: 20 14 12
#define OMP(text) !$omp text
program main
  implicit none
  type block
    integer, pointer :: u(:, :)
  end type
  type grid
    type(block), pointer :: blk(:) => null()
    type(block), allocatable :: edge
  end type
  type(grid) :: g, empty
  integer, pointer :: u(:, :), v(:, :)
  integer :: totals(2)
  allocate(g%blk(2), g%edge, u(2, 2), v(2, 2))
  g%blk(2)%u => u; g%edge%u => v
  u = 1; v = 1
  !$omp target data map(to: u, v)
  u = 5; v(:, 2) = 6
  OMP(target update to(g%blk(2)%u, g%edge%u(:, 2)))
  !$omp target update to(empty%blk(1)%u) if(associated(empty%blk))
  !$omp target map(from: totals)
  totals = [sum(u), sum(v)]
  u(1, :) = 1
  !$omp end target
  !$omp target update from(g%blk(2)%u(1, :))
  !$omp end target data
  print '(*(i0, :, 1x))', totals, sum(u)
end program
