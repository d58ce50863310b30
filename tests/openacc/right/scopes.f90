! Names that only the compiler can resolve: in a submodule, a block and an `associate`.
! stdout: 6 10 3
module shapes
  implicit none
  type :: box
    integer, allocatable :: sides(:)
  end type
  integer :: scratch
  interface
    module subroutine grow(b)
      type(box) :: b
    end subroutine
  end interface
end module

submodule(shapes) bodies
contains
  module procedure grow
    integer :: i
    associate(sides => b%sides)
      !$acc parallel loop copy(sides)
      do i = 1, size(sides)
        scratch = sides(i)
        sides(i) = 2 * scratch
      end do
    end associate
  end procedure
end submodule

program scopes
  use shapes, renamed => scratch
  implicit none
  type(box) :: b
  integer :: t(3), i

  b%sides = [1, 2, 3]
  call grow(b)
  block
    integer :: t, out(5)
    integer, allocatable :: own(:)
    allocate(own(2))
    !$acc parallel loop private(own) copyout(out)
    outer: do i = 1, 5
      t = i; renamed = t
      own(1) = 2 * renamed
      if (i == 0) cycle outer
      out(i) = own(1)
    end do outer
    write(*, '(i0, 1x, i0)', advance='no') b%sides(3), out(5)
  end block
  !$acc kernels loop
  do concurrent (i = 1:3)
    t(i) = i
  end do
  print '(1x, i0)', t(3)
end program
