! Correct: a type holds a type that holds an allocatable.
! stdout:  11.
program main
  type grid
    real(8), allocatable :: x(:)
  end type
  type model
    type(grid) :: g
    real(8), allocatable :: t(:)
  end type
  type(model) :: m
  allocate(m%g%x(10), m%t(10)); m%g%x = 2; m%t = 1
  !$omp target map(tofrom: m)
  m%t(1) = m%g%x(1)
  !$omp end target
  print *, sum(m%t)
end
