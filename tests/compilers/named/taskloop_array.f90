! flags: --offload-arch=sm_90
subroutine fill(a)
  integer :: a(8), given(4), i
  given = 1
  !$omp target ! here
  !$omp parallel masked taskloop firstprivate(given)
  do i = 1, 8
    a(i) = given(mod(i, 4) + 1)
  end do
  !$omp end target
end
