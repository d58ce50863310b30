! Wrong: threads share a temporary that each branch of an `if` sets.
! says: add private(layer)
program main
  implicit none
  integer :: i, layer, depth(64)
  !$omp target teams distribute parallel do map(from: depth)
  do i = 1, 64
    if (i > 100) then
      layer = 0
    else if (i > 90) then
      layer = 1
    else
      layer = 65 - i ! expect: data-race
    end if
    depth(i) = layer
  end do
end program
