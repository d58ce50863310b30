! Correct, on two ranks: mpi_f08 with device buffers, and much that the module has to declare.
program main
  use mpi_f08
  use iso_c_binding
  implicit none
  type(MPI_Comm) :: line
  type(MPI_Datatype) :: row
  type(MPI_Op) :: largest
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status, statuses(2)
  real(8), allocatable :: u(:,:)
  integer(MPI_ADDRESS_KIND) :: lower, extent
  integer :: rank, provided, received, length, error, bytes, i, total
  character(MPI_MAX_OBJECT_NAME) :: name
  logical :: flag

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [2], [.true.], .false., line)
  call MPI_Comm_rank(line, rank, ierror=error)
  call MPI_Comm_set_name(line, 'line')
  call MPI_Comm_get_name(line, name, length)
  call MPI_Type_vector(4, 1, 4, MPI_DOUBLE_PRECISION, row)
  call MPI_Type_commit(row)
  call MPI_Type_get_extent(row, lower, extent)
  allocate(u(4,4))
  u = 0
  call MPI_Sizeof(u, bytes)

  !$omp target data map(tofrom: u)
  !$omp target teams distribute parallel do
  do i = 1, 4
    u(1,i) = rank + 1
  end do
  !$omp target data use_device_addr(u)
  call MPI_Irecv(u(4,1), 1, row, 1 - rank, 7, line, requests(1))
  call MPI_Isend(u, 1, row, 1 - rank, 7, line, requests(2))
  call MPI_Waitall(2, requests, statuses)
  !$omp end target data
  !$omp end target data

  status = statuses(1)
  call MPI_Get_count(status, MPI_DOUBLE_PRECISION, received)
  call MPI_Test(requests(1), flag, MPI_STATUS_IGNORE)
  call complete(requests, MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE)
  total = nint(sum(u(4,:)))
  call MPI_Op_create(keep_larger, .true., largest)
  call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, largest, line)
  if (rank == 0) print '(A,7(1X,I0),4(1X,L1))', name(:length), total, received, &
    status%MPI_SOURCE, status%MPI_TAG, extent, bytes, error, &
    flag, all(requests == MPI_REQUEST_NULL), line /= MPI_COMM_WORLD, MPI_Wtime() >= 0
  call MPI_Type_free(row)
  call MPI_Finalize()
contains
  subroutine complete(both, one, each)
    type(MPI_Request) :: both(2)
    type(MPI_Status) :: one, each(*)
    integer :: before, given, taken
    before = one%MPI_TAG + each(1)%MPI_TAG
    call MPI_Sendrecv(rank, 1, MPI_INTEGER, rank, 8, taken, 1, MPI_INTEGER, rank, 8, line, one)
    call MPI_Irecv(given, 1, MPI_INTEGER, rank, 9, line, both(1))
    call MPI_Isend(rank, 1, MPI_INTEGER, rank, 9, line, both(2))
    call MPI_Waitall(2, both, each)
    if (one%MPI_TAG + each(1)%MPI_TAG /= before) print *, 'a status was not ignored'
  end subroutine

  subroutine keep_larger(from, to, length, type)
    type(c_ptr), value :: from, to
    integer :: length
    type(MPI_Datatype) :: type
    integer, pointer :: given(:), kept(:)
    call c_f_pointer(from, given, [length])
    call c_f_pointer(to, kept, [length])
    kept = max(kept, given)
  end subroutine
end program
