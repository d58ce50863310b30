! Correct, and the note names the variable, though Flang gives an implicit map no name.
! says: deeper inside grid
program main
  type part
    real, allocatable :: u(:)
  end type
  type whole
    type(part), allocatable :: parts(:)
  end type
  type(whole) :: grid
  allocate(grid%parts(1))
  allocate(grid%parts(1)%u(3))
  !$omp target
  grid%parts(1)%u(1) = 1
  !$omp end target
end program
