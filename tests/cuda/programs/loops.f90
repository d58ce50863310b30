! Flang's loop entry points, reductions, maths, array assignment and queries.
! stdout: 0 0 0 0 0
! stdout: 500500 1000 500500
! stdout: .841 2.718 1.557 8.000
! stdout: 6000 F
program loops
  use omp_lib
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n), b(n), grid(40, 25), wrong(5), i, j, most, inner, power
  integer(8) :: k
  real(8) :: total, x(4)
  logical :: on_host

  a = 0
  !$omp target teams distribute parallel do map(tofrom: a)
  do i = 1, n
    a(i) = a(i) + 1
  end do
  wrong(1) = count(a /= 1)
  !$omp target teams distribute map(tofrom: a)
  do i = n, 1, -1
    a(i) = a(i) + 1
  end do
  wrong(2) = count(a /= 2)
  !$omp target parallel do map(tofrom: a)
  do k = 1, n
    a(k) = a(k) + 1
  end do
  wrong(3) = count(a /= 3)
  grid = 0
  !$omp target teams distribute parallel do collapse(2) map(tofrom: grid)
  do j = 1, 25
    do i = 1, 40
      grid(i, j) = grid(i, j) + 1
    end do
  end do
  wrong(4) = count(grid /= 1)
  !$omp target teams distribute map(tofrom: grid)
  do j = 1, 25
    !$omp parallel do
    do i = 1, 40
      grid(i, j) = grid(i, j) + 1
    end do
  end do
  wrong(5) = count(grid /= 2)
  print '(*(i0, :, 1x))', wrong

  total = 0
  most = 0
  inner = 0
  !$omp target teams distribute parallel do reduction(+: total) reduction(max: most)
  do i = 1, n
    total = total + i
    most = max(most, i)
  end do
  !$omp target parallel do reduction(+: inner)
  do i = 1, n
    inner = inner + i
  end do
  print '(*(i0, :, 1x))', nint(total), most, inner

  x = [1, 1, 1, 2]
  power = 3
  !$omp target map(tofrom: x)
  x(1) = sin(x(1))
  x(2) = exp(x(2))
  x(3) = tan(x(3))
  x(4) = x(4)**power
  !$omp end target
  print '(*(f0.3, :, 1x))', x

  !$omp target map(to: a) map(from: b, on_host)
  b = 2
  b = b * a
  on_host = omp_is_initial_device()
  !$omp end target
  print '(i0, 1x, l1)', sum(b), on_host
end program
