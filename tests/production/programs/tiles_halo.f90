! A halo exchange on the host changes one tile, and the next kernel does not see it.
! names: chunk%tiles(2)%field%density(0)
! right: 23
module definitions
  implicit none
  type field_type
    real(8), allocatable :: density(:)
  end type
  type tile_type
    integer :: cells
    type(field_type) :: field
  end type
  type chunk_type
    type(tile_type), allocatable :: tiles(:)
  end type
  type(chunk_type) :: chunk
end module
module kernels
contains
  subroutine enter(density, n)
    real(8) :: density(0:n + 1)
    !$omp target enter data map(to: density)
  end subroutine
  subroutine leave(density, n)
    real(8) :: density(0:n + 1)
    !$omp target exit data map(release: density)
  end subroutine
  subroutine add_mass(density, n, mass)
    real(8) :: density(0:n + 1), mass
    !$omp target teams distribute parallel do reduction(+: mass)
    do i = 1, n
      mass = mass + density(i - 1) ! expect: stale-read
    end do
  end subroutine
end module
program main
  use definitions
  use kernels
  integer :: t
  real(8) :: mass
  allocate(chunk%tiles(2))
  do t = 1, 2
    chunk%tiles(t)%cells = 8
    allocate(chunk%tiles(t)%field%density(0:9))
    chunk%tiles(t)%field%density = 1
    call enter(chunk%tiles(t)%field%density, 8)
  end do
  chunk%tiles(2)%field%density(0) = 8
  mass = 0
  do t = 1, 2
    call add_mass(chunk%tiles(t)%field%density, 8, mass)
  end do
  print '(I0)', nint(mass)
  do t = 1, 2
    call leave(chunk%tiles(t)%field%density, 8)
  end do
end program
