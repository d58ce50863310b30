subroutine add_up(total)
  integer :: total
  !$omp target map(total)
  total = 0
  !$omp end target
  !$omp target teams reduction(+: total) ! here
  !$omp distribute parallel do reduction(+: total)
  do i = 1, 8
    total = total + i
  end do
  total = total + 1
  !$omp end target teams
  !$omp target map(total)
  total = 2 * total
  !$omp end target
end
