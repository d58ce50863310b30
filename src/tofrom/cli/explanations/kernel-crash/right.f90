! The kernel allows for a count of zero.
! stdout: 0
program main
  implicit none
  integer :: totals(2), counts(2), means(2), i
  totals = [12, 0]
  counts = [4, 0]
  !$omp target map(to: totals, counts) map(from: means)
  do i = 1, 2
    means(i) = totals(i) / max(counts(i), 1)
  end do
  !$omp end target
  print '(I0)', means(2)
end program
