! One routine that smooths whatever array it is given.
! stdout: 17 23
program main
  implicit none
  integer :: short(4) = [1, 5, 9, 2], long(6) = [3, 1, 4, 1, 5, 9]
  call running_sum(short)
  call running_sum(long)
  print '(I0,1X,I0)', short(4), long(6)
contains
  subroutine running_sum(v)
    integer :: v(:), i
    !$omp target map(tofrom: v)
    do i = 2, size(v)
      v(i) = v(i) + v(i - 1)
    end do
    !$omp end target
  end subroutine
end program
