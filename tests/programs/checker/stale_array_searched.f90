! `to` should be `tofrom`. A search that ends before the stale elements is right all the same.
program main
  integer :: k(100), i
  character(4) :: word
  k = 0; word = 'old'
  !$omp target map(to: k, word)
  do i = 2, 100
    k(i) = i
  end do
  word = 'new'
  !$omp end target
  print '(i0)', findloc(k, 0)
  print '(i0)', findloc(k, 42) ! expect: stale-read
  print *, word == 'new'       ! expect: stale-read
end program
