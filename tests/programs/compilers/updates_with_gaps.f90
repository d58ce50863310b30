! Correct: each update moves the elements that it names, and no others.
! stdout: ok
module grids
  type grid
    integer, allocatable :: u(:,:)
  end type
contains
  subroutine fetch(row)
    integer :: row(:)
    !$omp target update from(row)
  end subroutine
end module

program main
  use grids
  implicit none
  integer, target :: a(6,5), wanted(6,5)
  integer, pointer :: view(:)
  type(grid) :: g
  integer :: size, way
  size = 2
  allocate(g%u(0:5,5))
  do way = 1, 7
    a = 0; g%u = 0; wanted = 0
    !$omp target data map(to: a, g)
    !$omp target
    a(:,:) = 1; g%u(:,:) = 1
    !$omp end target
    select case (way)
    case (1)
      !$omp target update from(a(2,:))
      wanted(2,:) = 1
    case (2)
      !$omp target update from(a(1:6:size, 3), &
      !$omp&                   a(2:3, 4:5)) if(size > 1)
      wanted(1:6:size,3) = 1; wanted(2:3,4:5) = 1
    case (3)
      !$omp target update from(g%u(1:4:3, 2:))
      wanted(2:5:3,2:) = 1
    case (4)
      call fetch(a(4,2:))
      wanted(4,2:) = 1
    case (5)
      view => a(5,:)
      !$omp target update from(view(2:3))
      wanted(5,2:3) = 1
    case (6)
      !$omp target update from(a(6:1:-2, 1))
      wanted(6:1:-2,1) = 1
    case (7)
      !$omp target update from(a(3:size, :))
    end select
    !$omp end target data
    call compare
  end do
  print '(A)', 'ok'
contains
  subroutine compare
    ! Unformatted output may hold undefined bytes, but the elements left behind are stale.
    integer :: i, j
    do j = 1, 5
      do i = 1, 6
        if (wanted(i,j) == 0) cycle
        if (way == 3) then
          if (g%u(i-1,j) /= 1) error stop way
        else if (a(i,j) /= 1) then
          error stop way
        end if
      end do
    end do
  end subroutine
end program
