! Correct: with a false condition, a combined construct runs on one thread of the host.
! stdout: 100 200
program main
  use omp_lib
  implicit none
  integer :: a(100), i, sums(2), pass
  do pass = 1, 2
    !$omp target teams distribute parallel do if(pass == 2) num_threads(4) map(from: a)
    do i = 1, 100
      a(i) = merge(omp_get_num_threads(), 2, pass == 1)
    end do
    sums(pass) = sum(a)
  end do
  print '(I0,1X,I0)', sums
end program
