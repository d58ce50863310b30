! A module array that stays on the device, with updates both ways.
! stdout: 2 12 13 5 6 7
module state
  integer, allocatable :: level(:)
end module
program main
  use state
  implicit none
  integer :: i
  allocate(level(6))
  level = 1
  !$omp target enter data map(to: level)
  level(2:3) = 10
  !$omp target update to(level(2:3))
  !$omp target teams distribute parallel do
  do i = 1, 6
    level(i) = level(i) + i
  end do
  !$omp target update from(level)
  print '(6(I0,:,1X))', level
  !$omp target exit data map(delete: level)
  deallocate(level)
end program
