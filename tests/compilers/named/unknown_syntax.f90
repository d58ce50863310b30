subroutine defer(x, later)
  logical :: later
  !$omp target nowait(later) map(x) ! here
  x = 1
  !$omp end target
end
