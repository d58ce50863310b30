! says: wait(1)
! mended: 3
program wait_before_end
  integer :: i, a(8)
  !$acc data copyout(a) ! expect: data-race
  !$acc parallel loop async(1)
  do i = 1, 8
    a(i) = i
  end do
  !$acc end data
  !$acc wait
  print '(i0)', a(3)
end program
