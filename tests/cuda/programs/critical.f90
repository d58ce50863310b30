! Flang names the lock of a critical section in a way that PTX does not allow.
program main
  integer :: total, i
  total = 0
  !$omp target parallel do map(total)
  do i = 1, 40
    !$omp critical
    total = total + i
    !$omp end critical
  end do
  print '(i0)', total ! stdout: 820
end program
