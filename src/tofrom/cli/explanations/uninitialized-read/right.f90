! `tofrom` copies the starting values in.
! stdout: 5
program main
  implicit none
  integer :: counts(4), i
  counts = 4
  !$omp target map(tofrom: counts)
  do i = 1, 4
    counts(i) = counts(i) + 1
  end do
  !$omp end target
  print '(I0)', counts(4)
end program
