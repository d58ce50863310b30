! The clean-up routine releases everything, the results included.
! names: particles%x(1)
! right: 24
module swarm
  implicit none
  type particle_set
    real(8), pointer :: x(:) => null(), v(:) => null()
  end type
contains
  subroutine push(x, v)
    real(8), contiguous :: x(:), v(:)
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, size(x)
      x(i) = x(i) + v(i)
    end do
  end subroutine
  subroutine upload(p)
    type(particle_set) :: p
    !$omp target enter data map(to: p%x, p%v)
  end subroutine
  subroutine clean_up(p)
    type(particle_set) :: p
    !$omp target exit data map(release: p%x, p%v)
  end subroutine
end module
program main
  use swarm
  type(particle_set) :: particles
  allocate(particles%x(8), particles%v(8))
  particles%x = 1
  particles%v = 2
  call upload(particles)
  call push(particles%x, particles%v)
  call clean_up(particles)
  print '(I0)', nint(sum(particles%x)) ! expect: stale-read
end program
