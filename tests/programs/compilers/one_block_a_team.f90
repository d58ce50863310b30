! Correct: `dist_schedule(static)` gives each team one block of neighbouring iterations.
! stdout: 000111222333 000111222333
program main
  use omp_lib
  implicit none
  integer :: alone(12), threaded(12), i
  !$omp target teams distribute num_teams(4) dist_schedule(static) map(from: alone)
  do i = 1, 12
    alone(i) = omp_get_team_num()
  end do
  !$omp target teams distribute parallel do num_teams(4) dist_schedule(static) map(from: threaded)
  do i = 1, 12
    threaded(i) = omp_get_team_num()
  end do
  print '(12i1, 1x, 12i1)', alone, threaded
end program
