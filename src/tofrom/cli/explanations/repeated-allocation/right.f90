! The scratch array is allocated once.
! options: --profile
! stdout: 4002
program main
  implicit none
  integer :: work(1000), total, i, step
  total = 0
  !$omp target data map(alloc: work)
  do step = 0, 3
    !$omp target map(alloc: work) map(tofrom: total)
    do i = 1, 1000
      work(i) = i - 1 + step
    end do
    total = total + work(1000)
    !$omp end target
  end do
  !$omp end target data
  print '(I0)', total
end program
