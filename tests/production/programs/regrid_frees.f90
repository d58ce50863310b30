! Refining a level deallocates its array while the old one is still mapped.
! names: levels(2)%u
! right: 16
module grids
  implicit none
  type level
    real(8), allocatable :: u(:)
  end type
contains
  subroutine resize(this, n)
    type(level), intent(inout) :: this
    integer, intent(in) :: n
    if (allocated(this%u)) then
      deallocate(this%u) ! expect: freed-while-mapped
    end if
    allocate(this%u(n), source=1d0)
    !$omp target enter data map(to: this%u)
  end subroutine
  subroutine finish(this)
    type(level), intent(inout) :: this
    !$omp target exit data map(release: this%u)
  end subroutine
end module
program main
  use grids
  type(level) :: levels(2)
  call resize(levels(1), 4)
  call resize(levels(2), 8)
  call resize(levels(2), 16)
  print '(I0)', size(levels(2)%u)
  call finish(levels(1))
  call finish(levels(2))
end program
