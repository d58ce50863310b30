! Each receive lacks its update, which belongs after the call that completes it.
program received
  use mpi
  implicit none
  integer, parameter :: count = 16
  double precision :: out(count), early(count), plain(count), sum
  integer :: rank, status, request, i
  call MPI_Init(status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  out = [(i - 1, i = 1, count)]
  sum = 0
  !$omp target enter data map(alloc: early, plain)
  call MPI_Irecv(early, count, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, request, status)
  call MPI_Send(out, count, MPI_DOUBLE_PRECISION, 1 - rank, 0, MPI_COMM_WORLD, status)
  call MPI_Wait(request, MPI_STATUS_IGNORE, status)
  call MPI_Allreduce(out, plain, count, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, status)
  !$omp target map(tofrom: sum)
  do i = 1, count
    sum = sum + early(i)
    sum = sum + plain(i)
  end do
  !$omp end target
  !$omp target exit data map(delete: early, plain)
  if (rank == 0) print "(i0, 1x, i0)", nint(sum), status
  call MPI_Finalize(status)
end
