module work
  use ocean
contains
  subroutine helper(x, lo, n, e)
    integer :: lo, n
    real :: x(:), e(lo:n)
    e = 0
    call mark(1, e)
    call mark(1, x)
  end subroutine
end module

program main
  use work
  type(mesh) :: m
  type(mesh), pointer :: zones(:)
  integer :: a(10), b(3, 4)
  real :: r(4)
  character(len=4) :: words(3)
  allocate(zones(2))
  call mark(0, a)
  call mark(0, b)
  call mark(0, m%fixed)
  call mark(0, words)
  call helper(r, 1, 4, r)
  call inner
contains
  subroutine inner
    call mark(2, levels)
    call mark(2, a)
  end subroutine
end program
