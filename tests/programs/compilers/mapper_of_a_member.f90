! Correct: a member's default mapper applies, though nothing maps a variable of its type.
! stdout: 8 1
module vectors
  type vec
    integer :: n
    integer, pointer :: d(:) => null(), scratch(:) => null()
  end type
  !$omp declare mapper(vec :: v) map(v, v%d(1:v%n))
  type holder
    type(vec) :: inner
    type(vec), allocatable :: more(:)
  end type
end module

program main
  use vectors
  type(holder) :: h
  allocate(h%inner%d(4), h%more(2), h%inner%scratch(1))
  allocate(h%more(1)%d(1), h%more(2)%d(1))
  h%inner%n = 4; h%inner%d = 1; h%more%n = 1; h%more(1)%d = 1; h%more(2)%d = 0
  !$omp target enter data map(to: h)
  deallocate(h%inner%scratch)
  !$omp target
  h%inner%d(:) = 2
  h%more(2)%d(1) = h%more(1)%d(1)
  !$omp end target
  !$omp target exit data map(from: h)
  print '(I0,1X,I0)', sum(h%inner%d), h%more(2)%d
end program
