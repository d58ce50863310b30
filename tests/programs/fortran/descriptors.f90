! Ranks 0 to 4, odd bounds, a section, a string, reallocation, and a swap of two local pointers.
! stdout: 8 -2 120 12 hello
! stdout: 30 2 1
program main
  call exercise
end program
subroutine exercise
  implicit none
  integer, allocatable :: scalar, cube(:, :, :, :), part(:)
  character(:), allocatable :: text
  integer, pointer :: old(:), new(:), spare(:)
  integer :: low, i
  allocate(scalar, cube(-2:2, 2, 3, 4), part(10), old(4), new(4))
  scalar = 4; cube = 0; part = 0; text = 'jello'; old = 1; new = 2
  !$omp target map(tofrom: scalar, cube, part(5:7), text) map(from: low)
  scalar = 2 * scalar; cube = 1; low = lbound(cube, 1); text(1:1) = 'h'
  do i = 5, 7
    part(i) = 4
  end do
  !$omp end target
  print '(4(I0,1X),A)', scalar, low, sum(cube), sum(part), text
  deallocate(part); allocate(part(-4:25))
  !$omp target map(from: part)
  do i = lbound(part, 1), ubound(part, 1)
    part(i) = 1
  end do
  !$omp end target
  !$omp target enter data map(to: old, new)
  spare => old; old => new; new => spare
  !$omp target map(from: low, i)
  low = old(1); i = new(1)
  !$omp end target
  !$omp target exit data map(delete: old, new)
  print '(3(I0,:,1X))', sum(part), low, i
end subroutine
