! Correct: the results of `reduce` come back from an offloaded `do concurrent`, whatever their size.
! flags: -fdo-concurrent-to-openmp=device
! stdout: 5050 100.0 T 100.0
module sums
contains
  subroutine add_up(n, total)
    integer :: n, total, i
    do concurrent (i = 1:n) reduce(+: total)
      total = total + i
    end do
  end subroutine
end module

program main
  use sums
  implicit none
  integer :: total, i
  real(8) :: largest
  logical :: is_there
  complex(8) :: wide
  total = 0; largest = 0; is_there = .false.; wide = 0
  call add_up(100, total)
  do concurrent (i = 1:100) reduce(max: largest) reduce(.or.: is_there)
    largest = max(largest, real(i, 8))
    is_there = is_there .or. i == 7
  end do
  do concurrent (i = 1:100) reduce(+: wide)
    wide = wide + 1
  end do
  print '(i0, 1x, f0.1, 1x, l1, 1x, f0.1)', total, largest, is_there, real(wide)
end program
