! The same kernels in OpenACC, or without -fopenacc in OpenMP. Prints the microseconds of each.
program main
  implicit none
  real(8) :: started, total = 0

  call measure(1000, 20000)
  call measure(100000, 2000)
  call measure(4000000, 40)
  if (total /= 0) error stop
contains
  subroutine triad(a, b, c)
    real(8), contiguous :: a(:), b(:), c(:)
    integer :: i
#ifdef _OPENACC
    !$acc parallel loop present(a, b, c)
#else
    !$omp target teams distribute parallel do map(present, alloc: a, b, c)
#endif
    do i = 1, size(a)
      a(i) = b(i) + 3 * c(i)
    end do
  end subroutine

  real(8) function dot(n, a, b)
    integer :: n, i
    real(8) :: a(n), b(n), sum
    sum = 0
#ifdef _OPENACC
    !$acc parallel loop copyin(a, b) reduction(+: sum)
#else
    !$omp target teams distribute parallel do map(to: a, b) reduction(+: sum)
#endif
    do i = 1, n
      sum = sum + a(i) * b(i)
    end do
    dot = sum
  end function

  subroutine measure(n, launches)
    integer, intent(in) :: n, launches
    real(8), allocatable :: a(:), b(:), c(:)
    integer :: i, step
    allocate(a(n), b(n), c(n), source=0d0)
#ifdef _OPENACC
    !$acc data copy(a) copyin(b, c)
#else
    !$omp target data map(tofrom: a) map(to: b, c)
#endif
    started = microseconds()
    do step = 1, launches
      call triad(a, b, c)
    end do
    call report('triad', n, launches)
    do step = 1, launches
      total = total + dot(n, a, b)
    end do
    call report('dot', n, launches)
    do step = 1, launches
#ifdef _OPENACC
      !$acc parallel loop async(1)
#else
      !$omp target teams distribute parallel do depend(inout: a) nowait
#endif
      do i = 1, n
        a(i) = a(i) + 1
      end do
    end do
#ifdef _OPENACC
    !$acc wait
    call report('queued', n, launches)
    !$acc end data
#else
    !$omp taskwait
    call report('queued', n, launches)
    !$omp end target data
#endif
  end subroutine

  real(8) function microseconds()
    integer(8) :: count, rate
    call system_clock(count, rate)
    microseconds = count * (1d6 / rate)
  end function

  subroutine report(name, n, launches)
    character(*), intent(in) :: name
    integer, intent(in) :: n, launches
    print '(a, "-", i0, f12.2)', name, n, (microseconds() - started) / launches
    started = microseconds()
  end subroutine
end program
