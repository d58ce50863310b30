! A main program with no `program`, the include file, and a list with a name that nothing uses.
! stdout: 7 3 2 -1 T
      include 'openacc_lib.h'
      integer queues(2)
c$acc parallel copyout(k) private(unused) async(4)
c$acc atomic write
      k = 7;
c$acc end atomic
c$acc end parallel
      queues = (/ acc_async_sync, 4 /)
      first = acc_wait_any(2, queues)
      none = acc_wait_any_device(1, queues, 0)
      call three(n)
      call acc_init(acc_device_host)
      print '(4(i0, 1x), l1)', k, n, int(first), none,
     &  acc_get_device_type() == acc_device_host
      end

      subroutine three(n)
c$acc serial copyout(n)
      n = 3
c$acc end serial
      end
