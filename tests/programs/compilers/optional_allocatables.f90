! Correct: optional arguments that are absent after a call that had them, in an OpenMP kernel.
! stdout: 7 1 3 1
! stdout:  T F
module sums
contains
  integer function described(grown, pointed)
    integer, optional, allocatable :: grown(:)
    integer, optional, pointer :: pointed
    !$omp target map(from: described)
    described = 1
    if (present(grown)) described = described + grown(1)
    if (present(pointed)) described = described + pointed
    !$omp end target
  end function

  integer function plain(fixed)
    integer, optional :: fixed(2)
    !$omp target map(from: plain) map(to: fixed)
    plain = 1
    if (present(fixed)) plain = plain + sum(fixed)
    !$omp end target
  end function

  logical function is_given(shaped, grown)
    integer, optional :: shaped(:)
    integer, optional, allocatable :: grown(:)
    !$omp target data map(shaped, grown) use_device_addr(shaped, grown)
    is_given = present(shaped) .or. present(grown)
    !$omp end target data
  end function
end module

program main
  use sums
  integer :: totals(4), pair(2) = 1
  integer, allocatable :: grown(:)
  integer, pointer :: pointed
  logical :: flags(2)
  grown = [2]
  allocate(pointed, source=4)
  totals(1) = described(grown, pointed)
  totals(2) = described()
  totals(3) = plain(pair)
  totals(4) = plain()
  print '(*(i0, :, 1x))', totals
  flags(1) = is_given(pair, grown)
  flags(2) = is_given()
  print *, flags
end program
