! Flang gives different arrays' descriptors one place on the stack, and kernels keep them there.
! stdout: 3 5 F
module work
  implicit none
contains
  subroutine add(x, as_device_pointer)
    integer :: x(:)
    logical :: as_device_pointer
    integer :: i
    if (as_device_pointer) then
      !$acc parallel loop deviceptr(x)
      do i = 1, size(x)
        x(i) = x(i) + 2
      end do
    else
      !$acc parallel loop present(x)
      do i = 1, size(x)
        x(i) = x(i) + 1
      end do
    end if
  end subroutine

  logical function finds_local()
    use iso_c_binding
    use openacc
    integer :: local(400), i
    type(c_ptr) :: storage
    finds_local = .false.
    do i = 1, size(local)
      if (acc_is_present(local(i), 4)) finds_local = .true.
      if (c_associated(acc_deviceptr(local(i)))) finds_local = .true.
    end do
    storage = acc_malloc(c_sizeof(local))
    call acc_map_data(local, storage, c_sizeof(local))
    call acc_unmap_data(local)
    call acc_free(storage)
  end function
end module

program main
  use work
  implicit none
  integer :: a(8), b(4), step
  a = 0
  b = 0
  !$acc data copy(a, b)
  do step = 1, 2
    call add(a, .false.)
    !$acc host_data use_device(b)
    call add(b, .true.)
    !$acc end host_data
  end do
  call add(b, .false.)
  call add(a, .false.)
  !$acc end data
  print '(2(i0, 1x), l1)', a(8), b(4), finds_local()
end program
