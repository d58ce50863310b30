! Deleting a component leaves its parent mapped, and a copy back spares a reallocated one.
! stdout: 7 12 5 45
! stdout: T 3
program main
  implicit none
  type zone
    integer :: n = 0
    integer, pointer :: flux(:) => null()
  end type
  type mesh
    integer :: n = 0
    integer, allocatable :: spare(:)
  end type
  type(zone) :: single
  type(zone), allocatable :: zones(:)
  type(mesh) :: m
  integer :: z
  allocate(single%flux(4), zones(3))
  single%flux = 3
  !$omp target enter data map(to: single, zones)
  !$omp target enter data map(to: single%flux)
  do z = 1, 3
    allocate(zones(z)%flux(2))
    zones(z)%flux = 5
    !$omp target enter data map(to: zones(z)%flux)
  end do
  !$omp target
  single%n = sum(single%flux)
  do z = 1, 3
    zones(z)%n = zones(z)%flux(2) + 10
  end do
  !$omp end target
  !$omp target exit data map(delete: single%flux)
  deallocate(single%flux)
  allocate(single%flux(3:9))
  single%flux = 5
  do z = 1, 3
    !$omp target exit data map(delete: zones(z)%flux)
    deallocate(zones(z)%flux)
  end do
  !$omp target exit data map(from: single, zones)
  print '(4(I0,:,1X))', size(single%flux), single%n, single%flux(9), sum(zones%n)
  !$omp target enter data map(to: m)
  allocate(m%spare(3))
  !$omp target exit data map(from: m)
  print '(L1,1X,I0)', allocated(m%spare), size(m%spare)
end program
