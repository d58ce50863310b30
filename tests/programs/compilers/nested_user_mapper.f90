! Correct: a mapper's members have a default mapper of their own.
! stdout:  20.
! stdout:  10.
! stdout:  15.
module m
  type vec
    integer :: n
    real(8), pointer :: d(:) => null()
  end type
  !$omp declare mapper(vec :: v) map(v, v%d)
  type pair
    type(vec) :: a, b
  end type
  !$omp declare mapper(both: pair :: p) map(to: p%a) map(tofrom: p%b)
end module
program main
  use m
  type(vec) :: x, xs(2)
  type(pair) :: p
  integer :: i
  x%n = 5; allocate(x%d(5)); x%d = 1
  !$omp target teams distribute parallel do map(tofrom: x)
  do i = 1, x%n
    x%d(i) = x%d(i) + i
  end do
  print *, sum(x%d)
  allocate(p%a%d(5), p%b%d(5)); p%a%d = 2; p%b%d = 0
  !$omp target teams distribute parallel do map(mapper(both), tofrom: p)
  do i = 1, 5
    p%b%d(i) = p%a%d(i)
  end do
  print *, sum(p%b%d)
  allocate(xs(1)%d(5), xs(2)%d(5)); xs(1)%d = 3; xs(2)%d = 0
  !$omp target teams distribute parallel do map(tofrom: xs)
  do i = 1, 5
    xs(2)%d(i) = xs(1)%d(i)
  end do
  print *, sum(xs(2)%d)
end
