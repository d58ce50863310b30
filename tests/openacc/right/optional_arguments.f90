! Each kind of optional argument may be absent, whether or not an earlier call had it.
! stdout: 1 32 2 9 5 1
module sums
  implicit none
contains
  integer function total(scalar, fixed, grown, pointed)
    integer, optional :: scalar, fixed(2)
    integer, optional, allocatable :: grown(:)
    integer, optional, pointer :: pointed
    !$acc data copyin(scalar, fixed, grown, pointed) copyout(total)
    !$acc update device(scalar, grown)
    !$acc serial
    total = 1
    if (present(scalar)) total = total + scalar
    if (present(fixed)) total = total + sum(fixed)
    if (present(grown)) total = total + grown(1)
    if (present(pointed)) total = total + pointed
    !$acc end serial
    !$acc end data
  end function
end module

program main
  use sums
  integer :: totals(6), pair(2) = 2
  integer, allocatable :: grown(:)
  integer, pointer :: pointed
  grown = [8]
  allocate(pointed, source=18)
  totals(1) = total()
  totals(2) = total(1, pair, grown, pointed)
  totals(3) = total(1)
  totals(4) = total(grown=grown)
  totals(5) = total(fixed=pair)
  totals(6) = total()
  print '(*(i0, :, 1x))', totals
end program
