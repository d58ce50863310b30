subroutine fill(a)
  integer :: a(8), own
  !$omp parallel private(own)
  own = 1
  !$omp target map(to: own) ! here
  a(own) = 0
  !$omp end target
  !$omp end parallel
end
