! Each team sets a shared total, and an inner loop adds to it. A private copy there would lose the sum.
! says: add private(total), and at line 11, add reduction(+: total)
! right: 512
program main
  implicit none
  integer :: a(64, 8), rows(8), total, i, j
  a = 1
  !$omp target teams distribute map(to: a) map(from: rows)
  do j = 1, 8
    total = 0
    !$omp parallel do
    do i = 1, 64
      total = total + a(i, j) ! expect: data-race
    end do
    rows(j) = total
  end do
  print '(i0)', sum(rows)
end program
