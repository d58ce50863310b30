! Only Flang 22's deep copy of pointer components would save this.
program main
  type grid
    real(8), pointer :: work(:) => null()
  end type
  type(grid), pointer :: g
  real(8) :: r
  allocate(g); allocate(g%work(2)); g%work = 3
  !$omp target enter data map(to: g)
  !$omp target map(from: r)
  r = g%work(1) ! expect: unmapped-access
  !$omp end target
  !$omp target exit data map(release: g)
  print *, r
end
