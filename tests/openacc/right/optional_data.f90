! `no_create` finds an allocatable where it is present, and leaves it alone where it is not.
! stdout: 5
program main
  implicit none
  integer, allocatable :: a(:), b(:)
  integer :: i, round
  allocate(a(4), source=1)
  allocate(b(4), source=5)
  do round = 1, 2
    !$acc enter data copyin(b) if(round == 2)
    !$acc parallel loop no_create(b)
    do i = 1, 4
      if (round == 2) a(i) = b(i)
    end do
  end do
  !$acc exit data delete(b)
  print '(i0)', a(4)
end program
