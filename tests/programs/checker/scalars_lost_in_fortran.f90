! Each kind of scalar that a kernel gets by value.
! exit: 0
module state
  implicit none
  real :: in_module = 0, in_common
  common /block/ in_common
contains
  subroutine set(place)
    !$omp declare target
    integer :: place
    place = 7
  end subroutine

  subroutine find(n, values, found, optional_one, absent)
    integer :: n, i
    real(8) :: values(n), found
    integer, optional :: optional_one, absent
    !$omp target teams distribute parallel do map(to: values)
    do i = 1, n
      if (i == 3) found = values(i)
    end do
    !$omp target
    if (present(optional_one)) optional_one = 1
    if (present(absent)) absent = 1
    !$omp end target
  end subroutine
end module

program main
  use state
  implicit none
  real(8) :: values(10), dummy
  integer :: given, lent, later, n
  values = 1; dummy = 0; given = 0; lent = 0; later = 0; in_common = 0; n = 10
  call find(n, values, dummy, given)
  !$omp target
  in_module = 1; in_common = 1
  call set(lent)
  !$omp end target
  !$omp target nowait
  later = 1
  !$omp end target
  !$omp taskwait
  print *, n
  print *, dummy     ! expect: lost-scalar-write
  print *, given     ! expect: lost-scalar-write
  print *, in_module ! expect: lost-scalar-write
  print *, in_common ! expect: lost-scalar-write
  print *, lent      ! expect: lost-scalar-write
  print *, later     ! expect: lost-scalar-write
end program
