! An implicit copy is shallow too, even if the component is all that its type has.
! says: m%rate
! mended: 5
program lone_component
  type mesh
    integer, allocatable :: rate(:)
  end type
  type(mesh) :: m
  integer, allocatable :: extra
  integer :: out(3)
  m%rate = [1, 2, 3]
  extra = 2
  !$acc parallel loop
  do i = 1, 3
    out(i) = extra + m%rate(i) ! expect: unmapped-access
  end do
  print '(i0)', out(3)
end program
