! Correct: a procedure assigns to a kernel's character variable, or only reads a literal.
! stdout: changed by a callee 4
module words
contains
  subroutine change(text)
    !$omp declare target
    character(19) :: text
    text = 'changed by a callee'
  end subroutine

  integer function code(text)
    !$omp declare target
    character(12) :: text
    code = ichar(text(12:12)) - ichar('0')
  end function

  subroutine measure(text, found)
    character(12) :: text
    integer :: found
    !$omp target map(from: found)
    found = code(text)
    !$omp end target
  end subroutine
end module

program main
  use words
  character(19) :: text
  integer :: found
  text = ''
  !$omp target
  call change(text)
  !$omp end target
  call measure('the literal4', found)
  print '(a, 1x, i0)', text, found
end program
