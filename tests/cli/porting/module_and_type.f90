! Private module arrays, and a type with an allocatable component. Every 5th step damps on the host.
! args: 3
! again: 11
module fields
  implicit none
  private
  public :: mesh, create, advance, damp, total, destroy
  type mesh
    real(8), allocatable :: rate(:)
  end type
  real(8), allocatable :: level(:)
contains
  subroutine create(m, n)
    type(mesh) :: m
    integer :: n
    allocate(level(n), m%rate(n))
    level = 0
    m%rate = 2
  end subroutine
  subroutine advance(m)
    type(mesh) :: m
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(level)
      level(i) = level(i) + m%rate(i)
    end do
  end subroutine
  subroutine damp()
    level = level / 2
  end subroutine
  real(8) function total()
    total = sum(level)
  end function
  subroutine destroy()
    deallocate(level)
  end subroutine
end module
program main
  use fields
  implicit none
  type(mesh) :: grid
  integer :: step, steps
  character(8) :: word
  call get_command_argument(1, word)
  read (word, *) steps
  call create(grid, 1000)
  do step = 1, steps
    call advance(grid)
    if (mod(step, 5) == 0) call damp()
  end do
  print '(F0.1)', total()
  call destroy()
end program
