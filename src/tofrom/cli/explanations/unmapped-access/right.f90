! The target is mapped too.
! stdout: 12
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
  !$omp target enter data map(to: r%cells)
  !$omp target map(tofrom: total)
  do i = 1, 4
    total = total + r%cells(i)
  end do
  !$omp end target
  !$omp target exit data map(release: r%cells)
  !$omp target exit data map(release: r)
  print '(I0)', total
  deallocate(r%cells)
end program
