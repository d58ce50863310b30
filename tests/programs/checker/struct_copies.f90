! Only the component `late` is stale. Each copy is fine until that component is used.
! stdout: 100.0 .0
program main
  implicit none
  type pair
    real(8) :: early = 1, late = 0
  end type
  type(pair) :: pairs(100), copy
  real(8) :: fresh, stale
  integer :: i
  !$omp target teams distribute parallel do map(to: pairs)
  do i = 1, 100
    pairs(i)%late = 7
  end do
  fresh = 0
  stale = 0
  do i = 1, 100
    copy = pairs(i)
    fresh = fresh + copy%early
  end do
  call add_late(pairs, stale)
  print '(f0.1, 1x, f0.1)', fresh, stale
contains
  subroutine add_late(items, total)
    type(pair), intent(in) :: items(100)
    real(8), intent(inout) :: total
    type(pair) :: item
    integer :: k
    do k = 1, 100
      item = items(k)
      if (mod(k, 2) == 0) total = total + item%late ! expect: stale-read
    end do
  end subroutine
end program
