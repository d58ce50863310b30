! Each of the loop's temporaries has the same help, which names them all.
! says: add left, right to the `private` clause
! right: 20200.
program main
  implicit none
  real :: a(100), pair(2), left, right
  integer :: i
  !$omp target teams distribute parallel do private(pair) map(from: a)
  do i = 1, 100
    left = i ! expect: data-race
    right = 3 * i ! expect: data-race
    pair = [left, right]
    a(i) = pair(1) + pair(2)
  end do
  print '(F0.0)', sum(a)
end program
