! Each kernel misuses a variable of its own.
! says: remove private(scale), so that it starts with the outer value
! says: flux(4), which nobody wrote
! says: flux(5), past the end of flux
! says: table(10), past the end of table
! says: work(4), past the end of work
module tables
  implicit none
  real(8) :: table(0:9) = 1
  !$omp declare target(table)
contains
  subroutine with_work(n, y)
    !$omp declare target
    integer, intent(in) :: n
    real(8), intent(out) :: y
    real(8) :: work(3)
    work = 0
    work(n) = 1 ! expect: out-of-bounds
    y = work(1)
  end subroutine
  subroutine with_sized(n, y)
    !$omp declare target
    integer, intent(in) :: n
    real(8), intent(out) :: y
    real(8) :: sized(n)
    sized(1) = 1
    y = 2 * sized(n) ! expect: uninitialized-read
  end subroutine
end module
program main
  use tables
  implicit none
  real(8) :: out(64), flux(4), scale, total
  integer :: i, k, five
  scale = 2
  five = 5 + command_argument_count()
  !$omp target teams distribute parallel do private(scale) map(from: out)
  do i = 1, 64
    out(i) = i * scale ! expect: uninitialized-read
  end do
  !$omp target teams distribute parallel do private(total, k) map(from: out)
  do i = 1, 64
    do k = 1, 3
      total = total + k ! expect: uninitialized-read
    end do
    out(i) = total
  end do
  !$omp target teams distribute parallel do private(flux, k) map(from: out)
  do i = 1, 64
    do k = 1, 3
      flux(k) = i
    end do
    out(i) = 2 * flux(4) ! expect: uninitialized-read
  end do
  !$omp target teams distribute parallel do private(flux, k) map(from: out)
  do i = 1, 64
    do k = 1, five
      flux(k) = i ! expect: out-of-bounds
    end do
    out(i) = flux(1)
  end do
  !$omp target teams distribute parallel do map(from: out)
  do i = 1, 10
    out(i) = 2 * table(i) ! expect: out-of-bounds
  end do
  !$omp target teams distribute parallel do map(from: out)
  do i = 1, 4
    call with_work(i, out(i))
    call with_sized(i, out(i))
  end do
end program
