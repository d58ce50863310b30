! Each rank sends its device's array to the other, through `host_data`.
program openacc_ring
  use mpi
  implicit none
  integer :: rank, status, i, sent(8), received(8)

  call mpi_init(status)
  call mpi_comm_rank(mpi_comm_world, rank, status)
  !$acc data create(sent) copyout(received)
  !$acc parallel loop
  do i = 1, 8
    sent(i) = 10 * rank + i
  end do
  !$acc host_data use_device(sent, received)
  call mpi_sendrecv(sent, 8, mpi_integer, 1 - rank, 0, received, 8, mpi_integer, 1 - rank, 0, &
                    mpi_comm_world, mpi_status_ignore, status)
  !$acc end host_data
  !$acc end data
  if (rank == 0) print '(i0)', received(8)
  call mpi_finalize(status)
end program
