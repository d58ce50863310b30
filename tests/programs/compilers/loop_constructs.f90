! Correct: `loop` in `teams` with the team's own variables, and loops inside `distribute`.
! stdout: 440 36 440 440 9
program main
  implicit none
  integer :: a(8), b(8), c(8), part, total, i, j, last
  total = 0
  !$omp target map(from: a) map(tofrom: total)
  !$omp teams private(part) reduction(+: total)
  !$omp loop
  do i = 1, 8
    part = 0
    !$omp loop reduction(+: part)
    do j = 1, 10
      part = part + j
    end do
    a(i) = part
    total = total + i
  end do
  !$omp end teams
  !$omp end target
  !$omp target teams loop private(part) map(from: b)
  do i = 1, 8
    part = 0
    do j = 1, 10
      part = part + j
    end do
    b(i) = part
  end do
  !$omp target teams distribute private(part) map(from: c)
  do i = 1, 8
    part = 0
    !$omp parallel loop reduction(+: part)
    do j = 1, 10
      part = part + j
    end do
    c(i) = part
  end do
  !$omp target parallel map(from: last)
  !$omp loop lastprivate(last) order(concurrent)
  do last = 1, 8
  end do
  !$omp end target parallel
  print '(*(i0, :, 1x))', sum(a), total, sum(b), sum(c), last
end program
