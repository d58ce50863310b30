! The table is sent once.
! options: --profile
! stdout: 1998000
program main
  implicit none
  integer :: table(1000), total, i, step
  table = [(i - 1, i = 1, 1000)]
  total = 0
  !$omp target data map(to: table)
  do step = 1, 4
    !$omp target map(tofrom: total)
    do i = 1, 1000
      total = total + table(i)
    end do
    !$omp end target
  end do
  !$omp end target data
  print '(I0)', total
end program
