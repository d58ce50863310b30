! An object maps its work array with `alloc`, and fills it on the host afterwards.
! names: solver%rhs(1)
! right: 60
module solvers
  implicit none
  type jacobi
    integer :: n
    real(8), allocatable :: rhs(:)
  contains
    procedure :: create, load, norm, destroy
  end type
contains
  subroutine create(self, n)
    class(jacobi), intent(inout) :: self
    integer, intent(in) :: n
    self%n = n
    allocate(self%rhs(n))
    !$omp target enter data map(alloc: self%rhs)
  end subroutine
  subroutine load(self, value)
    class(jacobi), intent(inout) :: self
    real(8), intent(in) :: value
    integer :: i
    do i = 1, self%n
      self%rhs(i) = value
    end do
  end subroutine
  real(8) function norm(self)
    class(jacobi), intent(in) :: self
    norm = total(self%rhs, self%n)
  end function
  real(8) function total(x, n) result(s)
    integer, intent(in) :: n
    real(8), intent(in) :: x(n)
    integer :: i
    s = 0
    !$omp target teams distribute parallel do reduction(+: s)
    do i = 1, n
      s = s + x(i) ! expect: uninitialized-read
    end do
  end function
  subroutine destroy(self)
    class(jacobi), intent(inout) :: self
    !$omp target exit data map(delete: self%rhs)
    deallocate(self%rhs)
  end subroutine
end module
program main
  use solvers
  type(jacobi) :: solver
  real(8) :: r
  call solver%create(20)
  call solver%load(3d0)
  r = solver%norm()
  print '(I0)', nint(r)
  call solver%destroy()
end program
