! mended: 66
program main
  integer :: a(12, 12, 12), sums(12), i, j, k
  sums = 0
  !$acc parallel loop gang
  do i = 1, 12
    !$acc loop worker
    rows: do j = 0, 11
      sums(i) = sums(i) + j ! expect: data-race
      !$acc loop vector
      do k = 1, 12
        a(k, j + 1, i) = 1
      end do
    end do rows
  end do
  print '(i0)', sums(2)
end program
