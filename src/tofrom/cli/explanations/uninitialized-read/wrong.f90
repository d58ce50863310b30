! The kernel adds to counts, but `from` never copies them in.
program main
  implicit none
  integer :: counts(4), i
  counts = 4
  !$omp target map(from: counts)
  do i = 1, 4
    counts(i) = counts(i) + 1 ! expect: uninitialized-read
  end do
  !$omp end target
  print '(I0)', counts(4)
end program
