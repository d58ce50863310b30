! Loops that OpenMP cannot share out as they stand, and gangs with both workers and lanes.
! stdout: 162 0 2
! stdout: 55 55
! stdout: 720
program forms
  implicit none
  integer, parameter :: n = 10
  integer :: a(n, n), b(n, n), sums(2), pair(2), i, j, k, total, row

  a = 1
  b = 0
  total = 0
  !$acc parallel loop collapse(2)
  cells: do concurrent(i = 1:n, j = 2:n, i /= 3) local(row) reduce(+: total)
    row = a(i, j) + a(i, j - 1)
    total = total + row
    if (i == 1) cycle cells
    b(i, j) = row
  end do cells
  !$acc end parallel loop
  print '(*(i0, :, 1x))', total, b(1, n), b(n, n)

  sums = 0
  !$acc data copy(sums)
  do j = 1, 2
    !$acc parallel loop reduction(+: sums(j)) async(j)
    do i = 1, n
      sums(j) = sums(j) + i
    end do
  end do
  !$acc wait
  !$acc end data
  print '(*(i0, :, 1x))', sums

  total = 0
  !$acc parallel loop gang reduction(+: total)
  do i = 1, 6
    !$acc loop worker private(pair) reduction(+: total)
    do j = 1, 6
      row = 0
      pair(1) = 2
      !$acc loop vector reduction(+: row)
      do k = 1, n
        row = row + pair(1)
      end do
      total = total + row
    end do
  end do
  print '(i0)', total
end program
