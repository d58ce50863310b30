! Descriptors of several ranks, and then a plain array, take turns in one stretch of stack.
! stdout: 8 24 64
module helpers
contains
  subroutine up1(x)
    integer :: x(:)
    !$omp target enter data map(to: x)
  end subroutine
  subroutine up3(x)
    integer :: x(:, :, :)
    !$omp target enter data map(to: x)
  end subroutine
  subroutine down1(x)
    integer :: x(:)
    !$omp target exit data map(from: x)
  end subroutine
  subroutine down3(x)
    integer :: x(:, :, :)
    !$omp target exit data map(from: x)
  end subroutine
  integer function local_array()
    integer :: scratch(64), i
    !$omp target map(from: scratch)
    do i = 1, 64
      scratch(i) = 1
    end do
    !$omp end target
    local_array = sum(scratch)
  end function
end module
program main
  use helpers
  integer :: a(4), b(2, 2, 2), n
  a = 1; b = 1
  call up1(a); call up3(b)
  n = local_array()
  !$omp target
  a = 2; b = 3
  !$omp end target
  call down1(a); call down3(b)
  print '(3(I0,:,1X))', sum(a), sum(b), n
end program
