! The scratch array is allocated for each kernel.
! options: --profile
! exit: 0
program main
  implicit none
  integer :: work(1000), total, i, step
  total = 0
  do step = 0, 3
    !$omp target map(alloc: work) map(tofrom: total) ! expect: repeated-allocation
    do i = 1, 1000
      work(i) = i - 1 + step
    end do
    total = total + work(1000)
    !$omp end target
  end do
  print '(I0)', total
end program
