! Correct: a method has kernels, and calls other methods in each way.
! stdout: 2 4 6 8 20
module fields
  implicit none
  type :: field
    integer, allocatable :: u(:)
    integer :: calls(1) = 0
  contains
    procedure :: start, most, length, is_empty, total, double
    generic :: operator(+) => total
  end type
contains
  subroutine start(self)
    class(field) :: self
    self%u = [1, 2, 3, 4]
  end subroutine

  pure integer function most(self)
    class(field), intent(in) :: self
    most = 4*size(self%calls)
  end function

  integer function length(self)
    class(field) :: self
    length = size(self%u)
  end function

  logical function is_empty(self)
    class(field) :: self
    is_empty = .not. allocated(self%u)
  end function

  integer function total(self, more)
    class(field), intent(in) :: self
    integer, intent(in) :: more
    total = sum(self%u) + more
  end function

  subroutine double(self)
    class(field) :: self
    integer :: i, k, n, u(self%most())
    if (self%is_empty()) call self%start()
    n = self%length()
    u = self%u
    !$omp atomic
    self%calls(1) = self%calls(1) + 1
    where (u < 0) self%u(:) = 0
    do k = 4, self%length()
      if (self%is_empty()) then
        return
      else if (self%length() > 1) then
        !$omp target teams distribute parallel do map(u)
        do i = 1, n
          u(i) = 2*u(i)
        end do
      end if
    end do
    do while (self%is_empty())
    end do
    self%u = u
    k = self + 0
    print '(*(I0,:,1X))', u, k
  end subroutine
end module

program main
  use fields
  type(field) :: one
  call one%double()
end program
