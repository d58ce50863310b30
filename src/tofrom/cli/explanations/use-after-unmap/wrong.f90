! The component is unmapped while the device's copy of r still points to it.
program main
  implicit none
  type row
    integer, pointer :: cells(:)
  end type
  type(row) :: r
  integer, target :: table(4)
  integer :: first
  table = 7
  r%cells => table
  !$omp target enter data map(to: r)
  !$omp target enter data map(to: r%cells)
  !$omp target exit data map(release: table)
  !$omp target map(from: first)
  first = r%cells(1) ! expect: use-after-unmap
  !$omp end target
  !$omp target exit data map(delete: r)
  print '(I0)', first
end program
