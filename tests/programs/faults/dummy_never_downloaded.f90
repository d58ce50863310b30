! Helpers with assumed-shape dummies enter and compute, but the result is never brought home.
module steps
contains
  subroutine upload(x)
    real :: x(0:, :)
    !$omp target enter data map(to: x) ! expect: mapping-leak
  end subroutine
  subroutine relax(x)
    real :: x(0:, :)
    integer :: j
    !$omp target teams distribute parallel do
    do j = 1, size(x, 2)
      x(2, j) = 5
    end do
  end subroutine
end module
program main
  use steps
  real :: u(4, 3)
  u = 1
  call upload(u)
  call relax(u)
  print *, u(1, 2)
  print *, u(3, 2) ! expect: stale-read
end program
