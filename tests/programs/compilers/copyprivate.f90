! Correct: what one thread sets in `single` reaches the private variables of all the others.
! stdout: 4599
program main
  implicit none
  integer :: a(100), row(40), v, i
  !$omp target map(from: a)
  !$omp parallel private(v, row) num_threads(4)
  !$omp single
  v = 42
  row = 3
  !$omp end single copyprivate(v, row)
  !$omp do
  do i = 1, 100
    a(i) = v + row(mod(i, 40) + 1)
  end do
  !$omp single
  v = a(100)
  !$omp end single copyprivate(v)
  !$omp do
  do i = 1, 99
    a(i) = v + 1
  end do
  !$omp end parallel
  !$omp end target
  print '(i0)', sum(a)
end program
