! A scalar sits in the region's alloc list, so the reduction neither gets its zero nor returns its sum.
! right: 320.0
module budget
  implicit none
contains
  subroutine column_water(n, q, dz, water)
    integer, intent(in) :: n
    real(8), intent(in) :: q(n), dz(n)
    real(8), intent(out) :: water
    real(8) :: layer(n)
    integer :: k
    !$omp target data map(to: q, dz) map(alloc: layer, water)
    !$omp target teams distribute parallel do
    do k = 1, n
      layer(k) = q(k) * dz(k)
    end do
    water = 0
    !$omp target teams distribute parallel do reduction(+: water) ! expect: uninitialized-read
    do k = 1, n
      water = water + layer(k)
    end do
    !$omp end target data
  end subroutine
end module
program main
  use budget
  implicit none
  real(8) :: q(64), dz(64), water
  q = 0.5d0
  dz = 10
  call column_water(64, q, dz, water)
  print '(F0.1)', water
end program
