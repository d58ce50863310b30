subroutine find_last(last)
  !$omp target teams distribute lastprivate(last)
  do i = 1, 8
    last = i
  end do ! here
end
