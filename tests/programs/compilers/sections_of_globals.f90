! Correct: sections of declare-target arrays of fixed shape start where their subscripts say.
! stdout: 5 6 7 24 9 30
module fields
  integer :: table(5) = 1, grid(0:2, 3) = 1
  !$omp declare target enter(table, grid)
end module

program main
  use fields
  implicit none
  integer :: seen(5), j
  j = 2
  table(1) = 9; table(2) = 5; table(3) = 6; table(4) = 7; grid(:, j) = 8
  !$omp target update to(table(2:2), table(j + 1), table(1:1)) if(j > 0)
  !$omp target update to(grid(:, j)) nowait
  !$omp taskwait
  !$omp target map(always, to: table(4:4)) map(from: seen)
  seen(1) = table(2); seen(2) = table(3); seen(3) = table(4)
  seen(4) = grid(0, 2) + grid(1, 2) + grid(2, 2); seen(5) = table(1)
  grid(1, 3) = 10; grid(2, 3) = 20
  !$omp end target
  !$omp target update from(grid(1:, j + 1))
  print '(*(i0, :, 1x))', seen, grid(1, 3) + grid(2, 3)
end program
