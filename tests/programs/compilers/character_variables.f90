! Correct: a character variable is no scalar, so a kernel maps it `tofrom`.
! stdout: l|left|a longer title|read|done
module words
contains
  subroutine copy(from, to)
    character(4), intent(in) :: from
    character(4), intent(out) :: to
    !$omp target
    to = from
    !$omp end target
  end subroutine
end module

program main
  use words
  implicit none
  character :: letter
  character(4) :: side, seen, state
  character(14) :: title
  integer :: i
  letter = 'a'; side = 'none'; title = ''; state = 'open'
  !$omp target
  letter = 'b'; side = 'left'; title = 'a longer title'
  !$omp end target
  call copy('read', seen)
  !$omp target nowait
  letter = side(1:1)
  !$omp end target
  !$omp taskwait
  !$omp target teams distribute parallel do
  do i = 1, 4
    if (i == 3) state = 'done'
  end do
  print '(*(A,:,"|"))', letter, side, title, seen, state
end program
