! An element or a component may be reduced beside other variables, in a method that calls another.
! stdout: 55 155 550
module tallies
  type tally
    integer :: total
  contains
    procedure :: clear
  end type
contains
  subroutine clear(self)
    class(tally) :: self
    self%total = 0
  end subroutine

  subroutine count_into(self)
    class(tally) :: self
    type(tally) :: local
    integer :: a(2), s
    call self%clear()
    local = self
    a = 0
    s = 0
    !$acc parallel loop reduction(+: a(1), s)
    do i = 1, 10
      a(1) = a(1) + i
      s = s + i
    end do
    !$acc parallel loop gang reduction(+: local%total, s)
    do i = 1, 10
      !$acc loop vector
      do j = 1, 10
        local%total = local%total + i
        s = s + 1
      end do
    end do
    print '(*(i0, :, 1x))', a(1), s, local%total
  end subroutine
end module

use tallies
type(tally) :: one
call count_into(one)
end
