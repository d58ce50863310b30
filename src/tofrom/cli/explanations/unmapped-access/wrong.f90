! The derived type is mapped, but not the target of its pointer component.
program main
  implicit none
  type row
    integer, pointer :: cells(:)
  end type
  type(row) :: r
  integer :: i, total
  allocate(r%cells(4))
  r%cells = 3
  total = 0
  !$omp target enter data map(to: r)
  !$omp target map(tofrom: total)
  do i = 1, 4
    total = total + r%cells(i) ! expect: unmapped-access
  end do
  !$omp end target
  !$omp target exit data map(release: r)
  print '(I0)', total
  deallocate(r%cells)
end program
