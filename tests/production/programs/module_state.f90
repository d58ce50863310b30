! A diagnostic routine reads a module's state, which only the device has advanced.
! names: state%temperature(1,1)
! right: 192
module model
  implicit none
  type fields
    real(8), allocatable :: temperature(:, :), wind(:, :)
  end type
  type(fields) :: state
contains
  subroutine start(n)
    integer, intent(in) :: n
    allocate(state%temperature(n, n), state%wind(n, n))
    state%temperature = 1
    state%wind = 2
    !$omp target enter data map(to: state%temperature, state%wind)
  end subroutine
  subroutine advance(t, w, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: t(n, n)
    real(8), intent(in) :: w(n, n)
    integer :: i, j
    !$omp target teams distribute parallel do collapse(2)
    do j = 1, n
      do i = 1, n
        t(i, j) = t(i, j) + w(i, j)
      end do
    end do
  end subroutine
  real(8) function total(a)
    real(8), intent(in) :: a(:, :)
    integer :: i, j
    total = 0
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        total = total + a(i, j) ! expect: stale-read
      end do
    end do
  end function
end module
program main
  use model
  real(8) :: heat
  call start(8)
  call advance(state%temperature, state%wind, 8)
  heat = total(state%temperature)
  print '(I0)', nint(heat)
  !$omp target exit data map(release: state%temperature, state%wind)
end program
