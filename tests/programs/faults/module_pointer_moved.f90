! A module's pointer is pointed elsewhere while it is attached.
module fields
  integer, pointer :: current(:)
end module
program main
  use fields
  implicit none
  integer, target :: coarse(4) = 1, fine(8) = 2
  current => coarse
  !$omp target enter data map(to: current)
  current => fine ! expect: attached-pointer-modified
  !$omp target exit data map(delete: coarse)
end program
