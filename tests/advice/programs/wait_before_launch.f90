! The wait belongs before the print. One before the call would precede the launch itself.
! says: before line 13
module work
contains
  subroutine step()
    real(8) :: a(50)
    a = 0
    !$omp target nowait map(tofrom: a)
    a(1) = 3
    !$omp end target
    ! The kernel may not have run yet.
    ! (nothing waits here)
    print *, a(1) ! expect: data-race
    !$omp taskwait
  end subroutine
end module
program main
  use work
  call step()
end program
! right: 3.
