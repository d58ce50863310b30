! says: reduction(+: total)
! mended: 5050
program missing_reduction
  integer :: i, total, result(1)
  !$acc parallel num_gangs(1) copyout(result)
  total = 0
  !$acc loop vector
  do i = 1, 100
    total = total + i ! expect: data-race
  end do
  result(1) = total
  !$acc end parallel
  print '(i0)', result
end program
