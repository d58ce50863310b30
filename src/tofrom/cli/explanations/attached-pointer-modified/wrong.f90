! The host's pointer moves to `fine`, but the device's stays attached to `coarse`.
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
  g%cells => fine ! expect: attached-pointer-modified
  !$omp target map(from: first)
  first = g%cells(1)
  !$omp end target
  !$omp target exit data map(release: coarse)
  !$omp target exit data map(delete: g)
  print '(I0)', first
end program
