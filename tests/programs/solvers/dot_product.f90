! Sections of explicit-shape dummies, and a reduction.
! stdout: 1260 6
program main
  implicit none
  integer :: x(20), y(20), i, total
  x = [(i, i = 1, 20)]; y = 2
  call scale_and_dot(20, x, y, total)
  print '(I0,1X,I0)', total, y(20)
contains
  subroutine scale_and_dot(n, x, y, total)
    integer :: n, x(n), y(n), total, i
    total = 0
    !$omp target teams distribute parallel do map(to: x(1:n)) map(tofrom: y(1:n)) reduction(+: total)
    do i = 1, n
      y(i) = 3 * y(i); total = total + x(i) * y(i)
    end do
  end subroutine
end program
