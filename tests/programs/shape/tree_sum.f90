! Each team of 64 threads folds 64 numbers, and a combined loop is dealt as on a GPU.
! stdout: 2080 6176 10272 0 3
program main
  use omp_lib
  implicit none
  integer :: total(3), part(64, 3), me, gap, team, i, wrong, limit
  !$omp target teams num_teams(3) thread_limit(64) map(from: total) map(alloc: part)
  !$omp parallel private(me, gap, team)
  me = omp_get_thread_num()
  team = omp_get_team_num() + 1
  part(me + 1, team) = 64 * (team - 1) + me + 1
  gap = 1
  do while (gap < 64)
    !$omp barrier
    if (mod(me, 2 * gap) == 0) part(me + 1, team) = part(me + 1, team) + part(me + 1 + gap, team)
    gap = 2 * gap
  end do
  if (me == 0) total(team) = part(1, team)
  !$omp end parallel
  !$omp end target teams
  wrong = 0
  !$omp target teams distribute parallel do num_teams(5) thread_limit(16) reduction(+: wrong)
  do i = 0, 999
    if (omp_get_thread_num() /= mod(i, 16) .or. omp_get_team_num() /= mod(i / 16, 5)) wrong = wrong + 1
  end do
  !$omp target thread_limit(3) map(from: limit)
  !$omp parallel num_threads(9)
  if (omp_get_thread_num() == 0) limit = omp_get_num_threads()
  !$omp end parallel
  !$omp end target
  print '(*(i0, :, 1x))', total, wrong, limit
end program
