! Correct: sections in fixed form, with text past the last column.
! stdout: 5 26
      subroutine s(a,n,j)
      integer n,j
      real a(n,n,n)
c$omp target map(tofrom: a(:,j,2))                                      SEQ00010
      a(1,j,2)=5
c$omp end target
c$omp target data map(to: a)
c$omp target
      a(2,:,1)=7
c$omp end target
c$omp target update from(a(2,:,1))                                      SEQ00020
c$omp end target data
      end
      real a(3,3,3)
      a=0
      call s(a,3,2)
      print '(I0,1X,I0)',int(a(1,2,2)),int(sum(a))
      end
