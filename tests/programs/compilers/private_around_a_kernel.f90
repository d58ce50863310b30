! Correct: each host thread hands its own variables to its kernels.
! stdout: 6 17 28 39
program main
  use omp_lib
  implicit none
  integer :: me, total, i, work(-1:1), results(0:3)
  !$omp parallel num_threads(4) private(me, total, i, work)
  me = omp_get_thread_num()
  total = 0
  !$omp target teams distribute parallel do reduction(+: total) firstprivate(me)
  do i = 1, 10
    total = total + me
  end do
  !$omp target firstprivate(me) map(from: work)
  me = me + 1
  work = me
  work(-1) = 5
  !$omp end target
  results(me) = total + work(-1) + work(1)
  !$omp end parallel
  print "(*(i0, :, 1x))", results
end
