! A derived type with a pointer component, mapped in two steps.
! stdout: 10
program main
  implicit none
  type mesh
    integer :: cells
    integer, pointer :: mass(:)
  end type
  type(mesh) :: m
  integer :: i
  m%cells = 5
  allocate(m%mass(5))
  m%mass = 2
  !$omp target data map(to: m)
  !$omp target data map(tofrom: m%mass)
  !$omp target
  do i = 1, m%cells
    m%mass(i) = m%mass(i) * i
  end do
  !$omp end target
  !$omp end target data
  !$omp end target data
  print '(I0)', maxval(m%mass)
  deallocate(m%mass)
end program
