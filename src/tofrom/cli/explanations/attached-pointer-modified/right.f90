! The old target is unmapped before the pointer moves, and the new one mapped after.
! stdout: 2
program main
  implicit none
  type grid
    integer, pointer :: cells(:)
  end type
  type(grid) :: g
  integer, target :: coarse(4), fine(4)
  integer :: first
  coarse = 1
  fine = 2
  g%cells => coarse
  !$omp target enter data map(to: g)
  !$omp target enter data map(to: g%cells)
  !$omp target exit data map(release: g%cells)
  g%cells => fine
  !$omp target enter data map(to: g%cells)
  !$omp target map(from: first)
  first = g%cells(1)
  !$omp end target
  !$omp target exit data map(release: g%cells)
  !$omp target exit data map(delete: g)
  print '(I0)', first
end program
