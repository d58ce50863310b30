! Correct: a schedule says which thread or team runs an iteration, and `ordered` holds in a callee.
! stdout: 0 0 0 1 2 3 4 5 6
module lists
contains
  subroutine append(list, count, value)
    !$omp declare target
    integer :: list(6), count, value
    !$omp ordered
    count = count + 1
    list(count) = value
    !$omp end ordered
  end subroutine
end module

program main
  use lists
  use omp_lib
  implicit none
  integer, parameter :: depth = 2
  integer :: owner(0:63), wrong(3), list(6), filled, chunk, i, j
  chunk = 3
  !$omp target parallel do schedule(static, chunk + 1) num_threads(2) collapse(depth) map(from: owner)
  do i = 0, 7
    do j = 0, 7
      owner(8 * i + j) = omp_get_thread_num()
    end do
  end do
  wrong(1) = count(owner /= [(mod(i / 4, 2), i = 0, 63)])
  !$omp target parallel do schedule(static) num_threads(4) map(from: owner)
  do 10 i = 0, 63
    owner(i) = omp_get_thread_num()
10 continue
  wrong(2) = count(owner /= [(i / 16, i = 0, 63)])
  !$omp target teams distribute dist_schedule(static, 5) num_teams(3) map(from: owner)
  do i = 0, 63; owner(i) = omp_get_team_num(); end do
  wrong(3) = count(owner /= [(mod(i / 5, 3), i = 0, 63)])
  filled = 0
  !$omp target parallel do ordered num_threads(4) map(tofrom: filled) map(from: list)
  do i = 1, 6
    call append(list, filled, i)
  end do
  print '(*(i0, :, 1x))', wrong, list
end program
