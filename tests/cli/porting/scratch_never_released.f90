! Automatic scratch arrays are entered and never released.
! args: 10
! again: 20
program main
  integer :: n
  character(8) :: word
  call get_command_argument(1, word)
  read (word, *) n
  call work(n)
contains
  subroutine work(n)
    integer :: n, i, total, left(n), right(n)
    total = 0
    !$omp target enter data map(alloc: left, right)
    !$omp target teams distribute parallel do reduction(+: total)
    do i = 1, n
      left(i) = i
      right(i) = i
      total = total + left(i) + right(i)
    end do
    print '(i0)', total
  end subroutine
end program
