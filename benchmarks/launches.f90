! Prints the microseconds that each kind of launch takes.
program main
  use omp_lib
  implicit none
  type block
    real(8), allocatable :: u(:)
  end type
  type(block), allocatable :: blocks(:)
  real(8) :: a(2000), started
  integer :: i, step

  a = 0
  !$omp target data map(a)
  started = omp_get_wtime()
  do step = 1, 1000
    !$omp target teams distribute parallel do
    do i = 1, size(a)
      a(i) = a(i) + 1
    end do
  end do
  call report('plain', 1000)
  do step = 1, 1000
    !$omp target teams distribute parallel do depend(inout: a) nowait
    do i = 1, size(a)
      a(i) = a(i) + 1
    end do
  end do
  !$omp taskwait
  call report('nowait', 1000)
  !$omp end target data

  allocate(blocks(10000))
  do i = 1, size(blocks)
    allocate(blocks(i)%u(16), source=1d0)
  end do
  !$omp target enter data map(to: blocks)
  started = omp_get_wtime()
  do step = 1, 10
    !$omp target teams distribute parallel do
    do i = 1, size(blocks)
      blocks(i)%u(1) = blocks(i)%u(1) + 1
    end do
  end do
  call report('10000-blocks', 10)
  !$omp target exit data map(from: blocks)
contains
  subroutine report(name, launches)
    character(*), intent(in) :: name
    integer, intent(in) :: launches
    print '(a, f12.2)', name, (omp_get_wtime() - started) * 1e6 / launches
    started = omp_get_wtime()
  end subroutine
end program
