! Correct: clauses that Flang 22 refuses, though others say the same.
! stdout: 8 -36 36 72 16
program main
  use omp_lib
  implicit none
  integer :: a(4, 4), b(8), seen, x, difference, i, j, k
  x = 7; difference = 0
  !$omp target uses_allocators(omp_const_mem_alloc) allocate(omp_const_mem_alloc: x) firstprivate(x) map(from: seen)
  seen = x + 1
  !$omp end target
  !$omp target teams distribute simd reduction(-: difference) default(shared)
  do i = 1, 8
    difference = difference - i
  end do
  !$omp target map(from: b)
  !$omp taskloop simd simdlen(4) shared(b)
  do i = 1, 8
    b(i) = i
  end do
  !$omp end target
  a = 0
  !$omp target teams distribute default(none) shared(a)
  do j = 1, 4
    do k = 4, 5
      !$omp parallel do default(none) shared(a, j, k)
      do i = 1, 4
        a(i, j) = a(i, j) + merge(k, 0, i > 2)
      end do
    end do
  end do
  !$omp target simd lastprivate(x) map(tofrom: x)
  do i = 1, 8
    x = 2 * i
  end do
  print '(*(i0, :, 1x))', seen, difference, sum(b), sum(a), x
end program
