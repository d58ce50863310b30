program main
  integer :: a(40), i
  a = 1
  !$acc kernels loop
  do concurrent(i = 2:40)
    a(i) = a(i - 1) + 1 ! expect: data-race
  end do
end program
