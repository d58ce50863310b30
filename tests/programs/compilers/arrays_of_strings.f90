! Correct: sections of arrays of strings, and arrays whose strings have a length that varies.
! stdout: abcZ ..  efgZ 7
! stdout: abcY efgX efgW efgV
! stdout: 103 7
module labels
  character(len=4) :: shared(3) = ["....", "abcd", "efgh"]
  integer(1) :: bytes(4) = [1_1, 2_1, 3_1, 4_1]
end module

program main
  use labels
  implicit none
  type :: holder
    integer :: count
    character(len=4) :: names(3)
  end type
  type(holder) :: held
  character(len=4) :: grid(2, 3), passed(3)
  character(len=:), allocatable :: grown(:)
  integer :: total, column
  column = 3
  grid = ".."; grid(2, column) = "efgh"
  !$omp target map(shared(2:2), grid(:, column)) map(to: bytes(3:4)) map(from: total)
  shared(2)(4:4) = "Z"; grid(2, 3)(4:4) = "Z"
  total = bytes(3) + bytes(4)
  !$omp end target
  print "(a, 1x, 2a, 1x, i0)", shared(2), grid(1, column), grid(2, column), total

  held%names = shared; passed = shared; grown = shared
  !$omp target data map(to: held%names(2:))
  !$omp target map(alloc: held%names(2:)) map(grown(3:3)) nowait
  held%names(2)(4:4) = "Y"; grown(3)(4:4) = "X"
  !$omp end target
  !$omp taskwait
  !$omp target update from(held%names(2))
  !$omp end target data
  call mark(passed, 3, shared)
  call mark(passed, 3)
  print "(a, 3(1x, a))", held%names(2), grown(3), passed(3), shared(3)
  call automatic(4)
contains
  subroutine mark(names, count, others)
    integer :: count
    character(len=*) :: names(count)
    character(len=*), optional :: others(count)
    character(len=1), parameter :: marks(2) = ["W", "V"]
    !$omp target
    names(count)(4:4) = marks(1)
    !$omp end target
    if (.not. present(others)) return
    !$omp target map(others(2:3))
    others(3)(4:4) = marks(2)
    !$omp end target
  end

  subroutine automatic(length)
    integer :: length, code
    character(len=length) :: own(3)
    own = shared
    !$omp target map(from: code)
    code = ichar(own(3)(3:3))
    !$omp end target
    print "(i0, 1x, i0)", code, total
  end
end
