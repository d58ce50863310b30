module ocean
  use iso_c_binding
  type mesh
    integer :: n
    real(8), allocatable :: area(:)
    real :: fixed(0:3, 2)
    type(mesh), pointer :: next
    integer :: last
  end type
  real(8), allocatable :: depth(:, :)
  integer :: levels(-2:5)
  interface
    subroutine mark(number, object) bind(c)
      import
      integer(c_int), value :: number
      type(*) :: object(*)
    end subroutine
  end interface
contains
  ! Flang describes a lower bound only in a file that uses the array.
  subroutine reset
    levels = 0
  end subroutine
end module
