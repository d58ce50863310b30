! The kernel divides by a count that is zero.
program main
  implicit none
  integer :: totals(2), counts(2), means(2), i
  totals = [12, 0]
  counts = [4, 0]
  !$omp target map(to: totals, counts) map(from: means)
  do i = 1, 2
    means(i) = totals(i) / counts(i) ! expect: kernel-crash
  end do
  !$omp end target
  print '(I0)', means(2)
end program
