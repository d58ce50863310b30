! Correct: descriptors, private arrays, temporaries, reductions, atomics and barriers.
! stdout: 6400 20 6400 640 99
module physics
  implicit none
  type state
    real(8), allocatable :: t(:, :), q(:, :)
  end type
contains
  pure function column_sum(x) result(total)
    !$omp declare target
    real(8), intent(in) :: x(:)
    real(8) :: total
    total = sum(x)
  end function
  subroutine step(t, q, total)
    real(8), intent(inout) :: t(:, :), q(:, :)
    real(8), intent(out) :: total
    real(8) :: work(10), factor
    integer :: i, k
    !$omp target teams distribute parallel do private(work, factor)
    do i = 1, size(t, 2)
      factor = 2
      work = t(:, i) * factor
      q(:, i) = column_sum(work) / 2
    end do
    total = 0
    !$omp target teams distribute parallel do collapse(2) reduction(+: total)
    do i = 1, size(t, 2)
      do k = 1, size(t, 1)
        total = total + q(k, i)
      end do
    end do
  end subroutine
end module
program main
  use physics
  type(state) :: s
  real(8) :: total, nested, largest
  integer :: i, k, hits, chain(100)
  allocate(s%t(10, 64), s%q(10, 64))
  s%t = 1
  call step(s%t, s%q, total)
  nested = 0; largest = 0; hits = 0; chain = 0
  !$omp target teams distribute reduction(+: nested) map(to: s%q)
  do i = 1, 64
    !$omp parallel do reduction(+: nested)
    do k = 1, 10
      nested = nested + s%q(k, i)
    end do
  end do
  !$omp target teams loop collapse(2) map(tofrom: s%t, hits) map(to: s%q)
  do i = 1, 64
    do k = 1, 10
      s%t(k, i) = s%q(k, i)
    end do
  end do
  !$omp target map(tofrom: s%t, s%q, hits, largest, chain)
  !$omp parallel
  !$omp do
  do i = 1, 64
    s%q(:, i) = 2 * s%t(:, i)
  end do
  !$omp do reduction(max: largest)
  do i = 1, 64
    largest = max(largest, s%q(1, 65 - i))
    !$omp atomic
    hits = hits + 10
  end do
  !$omp do ordered
  do i = 2, 100
    !$omp ordered
    chain(i) = chain(i - 1) + 1
    !$omp end ordered
  end do
  !$omp end parallel
  !$omp end target
  print '(I0, 4(1X, I0))', nint(total), nint(largest), nint(nested), hits, chain(100)
end program
