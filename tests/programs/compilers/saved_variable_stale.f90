! A procedure's declare-target variable is checked like a module's.
program main
  call work
contains
  subroutine work
    integer, save :: table(2) = 1
    integer :: seen
    !$omp declare target enter(table)
    table(2) = 5
    !$omp target map(from: seen)
    seen = table(2) + 1 ! expect: stale-read
    !$omp end target
  end subroutine
end program
