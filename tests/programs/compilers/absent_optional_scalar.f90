! Correct: a kernel asks whether an optional scalar is present.
! stdout:  1.
program main
  real(8) :: y
  y = 1
  call scale(y)
  print *, y
contains
  subroutine scale(y, s)
    real(8) :: y
    real(8), optional :: s
    !$omp target map(tofrom: y)
    if (present(s)) y = y*s
    !$omp end target
  end subroutine
end
