! Undefined bytes are copied, or set on every path that reads them.
! stdout: 816.0
module shapes
  implicit none
  type pair
    real(8) :: used, unused
  end type
contains
  subroutine set(y, pairs)
    !$omp declare target
    real(8), intent(out) :: y
    type(pair), intent(out) :: pairs(2)
    type(pair) :: first, second
    real(8) :: half(4), whole(4), unset
    first%used = 1
    second = first
    pairs = second
    half(1:2) = 1
    whole = half
    y = merge(whole(2), unset, whole(1) > 0) + sum(half(1:2))
  end subroutine
end module
program main
  use shapes
  implicit none
  real(8) :: out(64), flux(4), sometimes, y, never_set, parts(2)
  type(pair) :: pairs(2)
  integer :: i, k
  out = 0
  parts = 0
  !$omp target teams distribute parallel do private(flux, sometimes, y, pairs, k) reduction(+: parts)
  do i = 1, 64
    if (mod(i, 2) == 1) sometimes = 1
    if (mod(i, 4) == 1) out(i) = sometimes * 3
    call set(y, pairs)
    do k = 1, 4
      flux(k) = 1
    end do
    out(i) = out(i) + y + pairs(2)%used + sum(flux) + maxval(flux)
    parts = parts + 1
  end do
  !$omp target teams distribute private(never_set)
  do i = 1, 64
    !$omp parallel num_threads(1) firstprivate(never_set)
    never_set = 1
    out(i) = out(i) + never_set
    !$omp end parallel
  end do
  print '(f0.1)', sum(out) + sum(parts)
end program
