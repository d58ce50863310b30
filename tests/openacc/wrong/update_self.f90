! A time loop keeps the field on the device, and sums it on the host without bringing it back.
! mended: step 1 total 200.0
! mended: step 2 total 400.0
! mended: step 3 total 800.0
! says: update self
program acc_update_self
  implicit none
  integer, parameter :: n = 100
  real(8), allocatable :: heat(:)
  integer :: step

  allocate(heat(n))
  heat = 1
  !$acc data copyin(heat)
  do step = 1, 3
    call warm(heat)
    print '(a, i0, a, f0.1)', 'step ', step, ' total ', sum(heat) ! expect: stale-read
  end do
  !$acc end data
  deallocate(heat)

contains

  subroutine warm(field)
    real(8), intent(inout) :: field(:)
    integer :: i

    !$acc parallel loop present(field)
    do i = 1, size(field)
      field(i) = 2 * field(i)
    end do
  end subroutine
end program
