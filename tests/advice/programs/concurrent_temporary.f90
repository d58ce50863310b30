! The iterations of an offloaded `do concurrent` share a temporary.
! flags: -fdo-concurrent-to-openmp=device
! says: at line 10, add local(twice)
! right: 10200.
program main
  implicit none
  real :: a(100), twice
  integer :: i
  a = 1
  do concurrent (i = 1:100)
    twice = 2 * i ! expect: data-race
    a(i) = a(i) + twice
  end do
  print '(F0.0)', sum(a)
end program
