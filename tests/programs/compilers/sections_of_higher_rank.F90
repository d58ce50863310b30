! Correct: sections with single indices before the last subscript, also behind a macro.
! stdout: 10 10 10 10 5
#define OMP(text) !$omp text
module slices
contains
  subroutine assumed(b)
    integer :: b(:,:,:)
    !$omp target map(tofrom: b(:,2,3))
    b(:,2,3) = 2
    !$omp end target
  end subroutine

  subroutine explicit(c, n, j)
    integer :: n, j, c(n,n,n)
    !$omp target map(tofrom: c(:,j,4))
    c(:,j,4) = 2
    !$omp end target
  end subroutine
end module

program main
  use slices
  implicit none
  type grid
    integer, allocatable :: u(:,:)
  end type
  type(grid) :: g
  integer, allocatable :: a(:,:,:)
  integer :: b(5,5,5), c(5,5,5), d(5,5), i, j
  allocate(a(5,0:6,4), g%u(5,5))
  a = 0; b = 0; c = 0; d = 0; g%u = 0; i = 2; j = 3
  !$omp target data map(to: a, d) map(from: g%u(i,j))
  !$omp target map(alloc: g%u(i,j))
  a(:,i,j) = 2; d(i,:) = 2; g%u(i,j) = 5
  !$omp end target
  !$omp target update from(a(:,i,j))
  OMP(target update from(d(i,:)))
  !$omp end target data
  call assumed(b)
  call explicit(c, 5, j)
  print '(*(I0,:,1X))', sum(a), sum(b), sum(c), sum(d), sum(g%u)
end program
