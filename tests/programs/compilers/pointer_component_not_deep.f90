! Correct: mapping g does not map the targets of its pointer components.
! stdout:  present 0
! stdout:  8.
program main
  use omp_lib
  use iso_c_binding
  type grid
    integer :: n
    real(8), pointer :: work(:) => null()
  end type
  type(grid), pointer :: g
  allocate(g); allocate(g%work(2))
  !$omp target enter data map(to: g)
  print *, 'present', omp_target_is_present(c_loc(g%work), 0)
  deallocate(g%work); allocate(g%work(8)); g%work = 0
  !$omp target enter data map(always, to: g%work)
  !$omp target
  g%work(8) = 8
  !$omp end target
  !$omp target exit data map(always, from: g%work)
  !$omp target exit data map(release: g)
  print *, sum(g%work)
end
