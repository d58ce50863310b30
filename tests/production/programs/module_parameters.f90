! A run's settings are read after the start, and device routines keep the defaults.
! names: viscosity
! right: 40
module settings
  implicit none
  real(8) :: viscosity = 1
  !$omp declare target(viscosity)
contains
  subroutine read_settings()
    viscosity = 4
  end subroutine
  real(8) function stress(rate)
    real(8), intent(in) :: rate
    !$omp declare target
    stress = viscosity * rate ! expect: stale-read
  end function
end module
program main
  use settings, only: read_settings, stress
  implicit none
  real(8) :: tau(10)
  integer :: i
  call read_settings()
  !$omp target teams distribute parallel do map(from: tau)
  do i = 1, 10
    tau(i) = stress(1d0)
  end do
  print '(I0)', nint(sum(tau))
end program
