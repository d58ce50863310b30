! The dummy array has the length of the array that is passed.
! stdout: 3
program main
  implicit none
  integer, allocatable :: values(:)
  allocate(values(4))
  values = 3
  call show_first(values, size(values))
  deallocate(values)
contains
  subroutine show_first(v, n)
    integer, intent(in) :: n, v(n)
    integer :: first
    !$omp target map(to: v) map(from: first)
    first = v(1)
    !$omp end target
    print '(I0)', first
  end subroutine
end program
