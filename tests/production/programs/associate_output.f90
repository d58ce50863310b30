! Output goes through an associate name, after a time loop that left the results on the device.
! names: ocean%surface%height(1)
! right: 30
program main
  implicit none
  type layer
    real(8) :: height(6)
  end type
  type basin
    integer :: steps
    type(layer) :: surface
  end type
  type(basin) :: ocean
  integer :: step, i
  ocean%steps = 5
  ocean%surface%height = 0
  !$omp target enter data map(to: ocean)
  do step = 1, ocean%steps
    !$omp target teams distribute parallel do
    do i = 1, 6
      ocean%surface%height(i) = ocean%surface%height(i) + 1
    end do
  end do
  associate(h => ocean%surface%height)
    print '(I0)', nint(sum(h)) ! expect: stale-read
  end associate
  !$omp target exit data map(release: ocean)
end program
