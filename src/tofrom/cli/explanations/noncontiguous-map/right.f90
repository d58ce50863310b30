! stdout: 72
program main
  implicit none
  real :: grid(8, 8)
  grid = 1
  call double_all(grid(3, :))
  print '(I0)', nint(sum(grid))
contains
  subroutine double_all(row)
    real, contiguous :: row(:)
    integer :: i
    !$omp target teams distribute parallel do map(tofrom: row)
    do i = 1, size(row)
      row(i) = 2 * row(i)
    end do
  end subroutine
end program
