! Components, `declare`, sections with gaps, optional arguments and the routines.
! stdout: component 20 only 30
! stdout: declared 6 present T F
! stdout: gaps 1 0 scoped 8 routine 4 device T
module fields
  implicit none
  type :: mesh
    integer :: cells
    real(8), allocatable :: density(:), unused(:)
  contains
    procedure, nopass :: nothing
  end type
  integer, allocatable :: table(:)
  integer :: weight
  !$acc declare create(table, weight)
contains
  subroutine nothing()
  end subroutine

  integer function weighted(i)
    !$acc routine seq
    integer, intent(in) :: i
    weighted = weight * table(i)
  end function

  subroutine double(a, n, extra)
    integer :: n, a(n), i
    integer, optional :: extra(:)
    !$acc declare copy(a)
    if (n == 0) return
    !$acc parallel loop present(a) copyin(extra(1:n))
    do i = 1, n
      a(i) = 2 * a(i)
    end do
  end subroutine
end module

program data
  use fields
  use openacc
  use iso_c_binding
  implicit none
  type(mesh) :: grid
  integer :: i, total, plane(4, 4), a(5)
  integer, target :: b(5)
  logical :: was_present, is_on_device

  grid%cells = 10
  allocate(grid%density(10), grid%unused(10))
  grid%density = 2
  total = 0
  !$acc data copyin(grid, grid%density)
  !$acc parallel loop reduction(+:total) default(present)
  do i = 1, grid%cells
    total = total + int(grid%density(i))
  end do
  !$acc end data
  !$acc parallel loop copy(grid%density)
  do i = 1, 10
    grid%density(i) = 3
  end do
  print '(a, i0, a, i0)', 'component ', total, ' only ', int(sum(grid%density))

  allocate(table(3))
  table = [1, 2, 3]
  weight = 2
  !$acc update device(table, weight)
  !$acc serial copyout(total)
  total = weighted(3)
  !$acc end serial
  was_present = acc_is_present(table)
  if (allocated(table)) deallocate(table)
  print '(a, i0, a, l1, 1x, l1)', 'declared ', total, ' present ', was_present, acc_is_present(a)

  plane = 0
  !$acc data copyin(plane)
  !$acc kernels
  plane(2, :) = 1
  !$acc end kernels
  !$acc update self(plane(2, :))
  !$acc end data
  a = 4
  call double(a, 0)
  call double(a, 5)
  b = 4
  call acc_copyin_async(b, 1)
  call acc_wait(1)
  is_on_device = .not. is_same(b, c_loc(b))
  call acc_copyout(b(1), 20)
  print '(a, i0, 1x, i0, a, i0, a, i0, a, l1)', 'gaps ', plane(2, 4), plane(3, 4), ' scoped ', a(5), &
    ' routine ', b(5), ' device ', is_on_device

contains

  logical function is_same(array, address)
    integer, target :: array(:)
    type(c_ptr), value :: address
    !$acc host_data use_device(array)
    is_same = c_associated(c_loc(array), address)
    !$acc end host_data
  end function
end program
