! Correct: `linear` on each form of `do`, and an array's reduction on `do simd`.
! stdout: 9900 200 14850 300 25 25 25 25
program main
  implicit none
  integer :: a(100), b(10, 10), bins(4), k, m, step, i, j
  k = 0; m = 0; step = 3; bins = 0
  !$omp target parallel map(tofrom: k) map(from: a) num_threads(3)
  !$omp do simd linear(k: 2)
  do i = 1, 100
    a(i) = k
    k = k + 2
  end do
  !$omp end target parallel
  !$omp target parallel do linear(m: step) collapse(2) map(from: b)
  do j = 10, 1, -1
    do i = 1, 10
      b(i, j) = m
      m = m + step
    end do
  end do
  !$omp target parallel do simd reduction(+: bins) num_threads(8)
  do i = 1, 100
    bins(mod(i, 4) + 1) = bins(mod(i, 4) + 1) + 1
  end do
  print '(*(i0, :, 1x))', sum(a), k, sum(b), m, bins
end program
