! Correct: under unified memory, kernels and their routines use the host's module variables.
! stdout: 7 12 3
module state
  !$omp requires unified_shared_memory
  integer :: scale = 1, linked(2) = 0, counted = 0
  !$omp declare target(scale)
  !$omp declare target link(linked)
contains
  subroutine work()
    !$omp declare target
    linked(2) = linked(1) + scale
    counted = counted + 1
  end subroutine

  subroutine launch(seen)
    integer :: seen
    !$omp target map(from: seen)
    seen = scale
    call work()
    !$omp end target
  end subroutine
end module

program main
  use state
  !$omp requires unified_shared_memory
  integer :: seen
  scale = 7; linked(1) = 5; counted = 2
  !$omp target update to(scale)
  call launch(seen)
  print '(*(i0, :, 1x))', seen, linked(2), counted
end program
