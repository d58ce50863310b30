! Levels of loops, private copies, reductions, and the kernels of a `kernels`.
! stdout: rows 5150 6050 total 56000
! stdout: branches 6 outputs 20 histogram 25 ticket 100
! stdout: kernels 14 200 host 7
program compute
  implicit none
  integer :: i, j, t, row_sum, total, sums(10), out(100), pair(2), bins(0:3), factor, last, ticket
  logical :: is_wanted

  total = 0
  !$acc parallel copyout(sums)
  factor = 1
  !$acc loop reduction(+:total)
  do i = 1, 10
    row_sum = 0
    !$acc loop private(i) reduction(+:row_sum)
    do j = 1, 100
      t = factor * i + j
      row_sum = row_sum + t
    end do
    sums(i) = row_sum
    total = total + row_sum
  end do
  !$acc loop
  do i = 1, 100
    out(i) = 0
  end do
  !$acc end parallel
  print '(a, i0, 1x, i0, a, i0)', 'rows ', sums(1), sums(10), ' total ', total

  bins = 0
  ticket = 0
  !$acc parallel loop private(pair) reduction(+:bins) copy(ticket)
  do i = 1, 100
    if (i < 10) then
      t = i
    else
      call twice(i, t)
    end if
    pair = [t, t]
    out(i) = pair(2)
    bins(mod(i, 4)) = bins(mod(i, 4)) + 1
    !$acc atomic capture
    j = ticket
    ticket = ticket + 1
    !$acc end atomic
    if (j < 0) out(i) = 0
  end do
  !$acc end parallel loop
  print '(4(a, i0))', 'branches ', out(6), ' outputs ', out(10), ' histogram ', bins(2), ' ticket ', ticket

  factor = 1
  !$acc kernels async
  factor = factor + 1
  !$acc loop independent
  do i = 1, 100
    out(i) = factor * i
  end do
  do i = 1, 7
    last = out(i)
  end do
  !$acc end kernels
  !$acc wait
  is_wanted = .false.
  !$acc parallel loop if(is_wanted) create(sums)
  do i = 1, 10
    sums(i) = 7
  end do
  print '(a, i0, 1x, i0, a, i0)', 'kernels ', last, out(100), ' host ', sums(3)

contains

  subroutine twice(number, result)
    !$acc routine
    integer :: number, result
    result = 2 * number
  end subroutine
end program
