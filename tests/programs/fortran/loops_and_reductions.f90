! Every way of sharing a loop visits each iteration once, and reductions count each team.
! stdout: 500500 500500 500500 500500 1000
! stdout: 6000 F 0 3
program main
  use omp_lib
  implicit none
  integer :: i, j, visits(1000), s1, s2, s3, top, teams, number
  integer(8) :: k, s4
  logical :: initial
  visits = 0; s1 = 0; s2 = 0; s3 = 0; s4 = 0; top = 0
  !$omp target teams distribute parallel do reduction(+: s1) reduction(max: top)
  do i = 1, 1000
    s1 = s1 + i; top = max(top, i); visits(i) = visits(i) + 1
  end do
  !$omp target teams distribute reduction(+: s2) num_teams(7)
  do i = 1000, 1, -1
    s2 = s2 + i; visits(i) = visits(i) + 1
  end do
  !$omp target parallel do reduction(+: s3) num_threads(3)
  do i = 1, 1000
    s3 = s3 + i; visits(i) = visits(i) + 1
  end do
  !$omp target teams distribute parallel do reduction(+: s4)
  do k = 1, 1000
    s4 = s4 + k; visits(k) = visits(k) + 1
  end do
  !$omp target teams distribute parallel do collapse(2)
  do j = 0, 9
    do i = 1, 100
      visits(100 * j + i) = visits(100 * j + i) + 1
    end do
  end do
  !$omp target teams distribute
  do j = 0, 9
    !$omp parallel do
    do i = 1, 100
      visits(100 * j + i) = visits(100 * j + i) + 1
    end do
  end do
  !$omp target teams num_teams(3) map(from: initial, teams, number)
  if (omp_get_team_num() == 0) then
    initial = omp_is_initial_device(); teams = omp_get_num_teams(); number = omp_get_device_num()
  end if
  !$omp end target teams
  print '(5(I0,:,1X))', s1, s2, s3, s4, top
  print '(I0,1X,L1,2(1X,I0))', sum(visits), initial, number, teams
end program
