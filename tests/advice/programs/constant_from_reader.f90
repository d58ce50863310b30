! One constant is missing from an update. The mend is there, not in the general-purpose reader.
! right: 2.5
! says: at line 19, add charge
module constants
  real(8) :: mass, charge
  !$omp declare target(mass, charge)
contains
  subroutine parse(text, value)
    character(*), intent(in) :: text
    real(8), intent(out) :: value
    real(8) :: number
    read (text, *) number
    value = number
  end subroutine
  subroutine load()
    call parse('2.0', mass)
    call parse('5.0', charge)
    ! Both must go to the device.
    !$omp target update to(mass)
  end subroutine
end module
program main
  use constants
  real(8) :: ratio
  call load()
  !$omp target map(from: ratio)
  ratio = charge / mass ! expect: stale-read
  !$omp end target
  print *, ratio
end program
