! Heat spreads along a rod. The loops are offloaded, but no directive moves any data.
module physics
  implicit none
  real(8) :: rate = 0
  !$omp declare target(rate)
contains
  subroutine sweep(n, old, new)
    integer :: n, i
    real(8) :: old(n), new(n)
    !$omp target teams distribute parallel do
    do i = 2, n - 1
      new(i) = old(i) + rate * (old(i - 1) - 2 * old(i) + old(i + 1))
    end do
  end subroutine
end module

program rod
  use physics
  implicit none
  integer, parameter :: n = 10000
  real(8), allocatable :: u(:), v(:)
  real(8) :: total
  integer :: i, step
  rate = 0.25d0
  allocate(u(n), v(n))
  u = 0
  v = 0
  u(n / 2) = 100
  do step = 1, 20
    call sweep(n, u, v)
    call sweep(n, v, u)
  end do
  total = 0
  !$omp target teams distribute parallel do reduction(+: total)
  do i = 1, n
    total = total + u(i)
  end do
  print '(a, f0.3, a, f0.3)', 'heat ', total, ', peak ', u(n / 2)
end program
