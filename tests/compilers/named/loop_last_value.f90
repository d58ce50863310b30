subroutine fill(a)
  integer :: a(64)
  !$omp target
  !$omp loop
  do i = 1, 64
    a(i) = 0
  end do
  !$omp loop ! here
  do i = 1, 8
    a(i) = i
  end do
  a(1) = i
  !$omp end target
end
