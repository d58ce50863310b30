! stdout: 5050 4
      program fixed
      integer a(10, 10), total
      total = 0
c$acc data create(a)
C$ACC parallel loop collapse(2)
c$acc+ present(a)
      do 10 j = 1, 10
      do 10 i = 1, 10
         k = 10 * (j - 1)
     &       + i
         a(i, j) = k
   10 continue
*$acc kernels loop independent reduction(+:total)
      do 20 j = 1, 10
         do 15 i = 1, 10
   15    total = total + a(i, j)
   20 continue
c$acc parallel loop gang
      do 25 j = 1, 10
c$acc loop vector
      do 25, i = 1, 10
         if (i /= 3) goto 25
         a(i, j) = a(i, j) + 1
   25 continue
c$acc update host(a(3:3, 1))
   30 continue
c$acc enddata
      print '(i0, 1x, i0)', total, a(3, 1)
      end
