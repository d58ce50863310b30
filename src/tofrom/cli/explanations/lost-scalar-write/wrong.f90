! No clause names total, so the kernel adds to a private copy.
! exit: 0
program main
  implicit none
  integer :: v(4), i, total
  v = [1, 2, 3, 4]
  total = 0
  !$omp target map(to: v)
  do i = 1, 4
    total = total + v(i)
  end do
  !$omp end target
  print '(I0)', total ! expect: lost-scalar-write
end program
