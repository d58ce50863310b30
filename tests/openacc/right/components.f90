! Components in `host_data` and in the attaching routines, a common block, and swapped arrays.
! stdout: 1 2 5
! stdout: 30
! stdout: 4 7
module fields
  implicit none
  type field
    integer, allocatable :: u(:, :)
    integer, pointer :: v(:)
  end type
  integer, allocatable :: old(:), new(:)
contains
  subroutine twice(x, n)
    integer :: n, x(n), i
    !$acc parallel loop deviceptr(x)
    do i = 1, n
      x(i) = 2 * x(i)
    end do
  end subroutine

  subroutine step
    integer, allocatable :: spare(:)
    integer :: i
    !$acc parallel loop default(present)
    do i = 1, size(old)
      new(i) = old(i) + 1
    end do
    call move_alloc(old, spare)
    call move_alloc(new, old)
    call move_alloc(spare, new)
  end subroutine

  integer function after_steps(count)
    integer :: count, i
    allocate(old(count), new(count), source=1)
    !$acc enter data copyin(old) create(new)
    do i = 1, count
      call step
    end do
    !$acc exit data copyout(old) delete(new)
    after_steps = old(count)
    deallocate(old, new)
  end function
end module

program components
  use fields
  use openacc
  implicit none
  type(field) :: g(2)
  integer, target :: values(4)
  integer :: table(10), factor, i, first
  common /table_block/ table, factor

  allocate(g(2)%u(0:3, 2), source=1)
  values = 1
  g(2)%v => values
  !$acc enter data copyin(g, values)
  !$acc enter data copyin(g(2)%u)
  !$acc host_data use_device(g(2)%u)
  call twice(g(2)%u(0, 2), size(g(2)%u, 1))
  !$acc end host_data
  if (associated(g(2)%v)) call acc_attach(g(2)%v)
  !$acc serial present(g)
  g(2)%v(2) = 5
  !$acc end serial
  call acc_detach_finalize(g(2)%v)
  !$acc exit data copyout(g(2)%u, values)
  !$acc exit data delete(g)
  print '(*(i0, :, 1x))', g(2)%u(0, :), values(2)

  factor = 3
  !$acc parallel loop copy(/table_block/)
  do i = 1, 10
    table(i) = i * factor
  end do
  print '(i0)', table(10)

  first = after_steps(3)
  print '(*(i0, :, 1x))', first, after_steps(6)
end program
