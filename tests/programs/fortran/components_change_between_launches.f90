! Correct: one kernel is launched again and again, while components come, go and change their size.
! stdout: 6 6 9 4 11
program main
  implicit none
  type block
    integer, allocatable :: u(:)
  end type
  type(block) :: b(3)
  integer :: totals(5), step, i, total
  do i = 1, 2
    allocate(b(i)%u(3), source=1)
  end do
  do step = 1, 5
    if (step == 3) allocate(b(3)%u(3), source=1)
    if (step == 4) b(1)%u = [-2]
    if (step == 5) b(1)%u = [2, 3]
    total = 0
    !$omp target map(total)
    do i = 1, 3
      if (allocated(b(i)%u)) total = total + sum(b(i)%u)
    end do
    !$omp end target
    totals(step) = total
  end do
  print '(*(i0, :, " "))', totals
end program
