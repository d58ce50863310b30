! Tell tofrom what a library that was built without its checks does to a variable or a section.
! Call tofrom_reads before the library reads it, and tofrom_writes after it has written it.
module tofrom
  implicit none
  interface
    subroutine tofrom_reads(object) bind(c, name="tofrom_reads_array")
      type(*), dimension(..), intent(in) :: object
    end subroutine

    subroutine tofrom_writes(object) bind(c, name="tofrom_writes_array")
      type(*), dimension(..), intent(in) :: object
    end subroutine
  end interface
end module
