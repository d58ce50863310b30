! The library writes the array, and the statement assigns only its result.
! says: target update to(values)
! right: 8
program filled
  use iso_c_binding
  implicit none
  interface
    type(c_ptr) function fill(bytes, byte, size) bind(c, name="memset")
      import
      integer(c_int8_t) :: bytes(*)
      integer(c_int), value :: byte
      integer(c_size_t), value :: size
    end
  end interface
  integer(c_int8_t) :: values(4)
  type(c_ptr) :: start
  integer :: total, i
  values = 0
  total = 0
  !$omp target data map(to: values)
  start = fill(values, 2, 4_c_size_t)
  !$omp target map(tofrom: total)
  do i = 1, 4
    total = total + values(i) ! expect: stale-read
  end do
  !$omp end target
  !$omp end target data
  print "(i0)", total
end
