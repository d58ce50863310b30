! Correct: optional arguments of each shape, absent and present, in kernels of each shape.
! stdout: 1 1 1 1 1 1
! stdout: 3 3 3 3 3 3
module scaling
  implicit none
contains
  integer function or_one(factor)
    integer, optional, intent(in) :: factor
    !$omp declare target
    or_one = 1
    if (present(factor)) or_one = factor
  end function

  subroutine scale(y, small, wide, flag, fixed, shaped)
    integer, intent(out) :: y(6)
    integer, optional, intent(in) :: small, fixed(2), shaped(:)
    real(8), optional, intent(in) :: wide
    logical, optional, intent(in) :: flag
    integer :: i, j
    y = 1
    !$omp target teams distribute parallel do map(tofrom: y)
    do i = 1, 2
      if (i == 1 .and. present(wide)) y(i) = int(wide)
      if (i == 2) y(i) = or_one(small)
    end do
    !$omp target teams distribute map(tofrom: y)
    do i = 3, 3
      !$omp parallel do
      do j = 1, 1
        if (present(flag)) y(i) = merge(3, 0, flag)
      end do
    end do
    !$omp target map(tofrom: y) map(to: small, fixed)
    if (present(small)) y(4) = small
    if (present(fixed)) y(5) = fixed(2)
    !$omp end target
    !$omp target map(tofrom: y)
    if (present(shaped)) y(6) = shaped(2)
    !$omp end target
  end subroutine
end module

program main
  use scaling
  integer :: y(6)
  call scale(y)
  print '(*(I0,:,1X))', y
  call scale(y, 3, 3d0, .true., [0, 3], [0, 3])
  print '(*(I0,:,1X))', y
end program
