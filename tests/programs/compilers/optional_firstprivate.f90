! Correct: an optional scalar is firstprivate, and is absent in the second call.
! stdout: 5 5 5 6
! stdout: 1 1 1 1
module fills
contains
  subroutine add_to(total, step)
    !$omp declare target
    integer, intent(inout) :: total
    integer, intent(in), optional :: step
    if (present(step)) total = total + step
  end subroutine

  subroutine fill(values, given)
    integer :: values(4), i, first
    integer, intent(in), optional :: given
    first = 1
    !$omp target teams distribute parallel do firstprivate(first, given) map(values)
    do i = 1, 3
      values(i) = first
      if (present(given)) values(i) = given
    end do
    !$omp target map(values)
    !$omp parallel firstprivate(given) num_threads(1)
    values(4) = 1
    call add_to(values(4), given)
    !$omp end parallel
    !$omp end target
  end subroutine
end module

program main
  use fills
  integer :: values(4) = 0
  call fill(values, 5)
  print "(*(i0, :, 1x))", values
  call fill(values)
  print "(*(i0, :, 1x))", values
end
