! The clock, seeded data and digests of programs/bench.h, for the Fortran twins.
module bench
  use, intrinsic :: iso_c_binding, only: c_char, c_null_char
  implicit none
  integer, parameter :: sp = kind(1.0), dp = kind(1.0d0)

  interface
    integer function twin_size(program, argument, usual) bind(C)
      import :: c_char
      character(kind=c_char) :: program(*), argument(*)
      integer, value :: usual
    end function
    integer function bench_param(value) bind(C, name='twin_param')
      integer, value :: value
    end function
    real(dp) function bench_random(low, high) bind(C, name='twin_random')
      import :: dp
      real(dp), value :: low, high
    end function
    real(dp) function bench_clock() bind(C, name='twin_clock')
      import :: dp
    end function
    subroutine bench_report(seconds, operations, width, bytes) bind(C, name='twin_report')
      import :: dp
      real(dp), value :: seconds, operations, bytes
      integer, value :: width
    end subroutine
    subroutine bench_digest_doubles(values, count) bind(C, name='twin_digest_doubles')
      import :: dp
      real(dp), intent(in) :: values(*)
      integer, value :: count
    end subroutine
    subroutine bench_digest_floats(values, count) bind(C, name='twin_digest_floats')
      import :: sp
      real(sp), intent(in) :: values(*)
      integer, value :: count
    end subroutine
    subroutine bench_digest_ints(values, count) bind(C, name='twin_digest_ints')
      integer, intent(in) :: values(*)
      integer, value :: count
    end subroutine
    ! Prints the digest and ends the program.
    subroutine bench_finish() bind(C, name='twin_finish')
    end subroutine
  end interface

contains

  integer function bench_size(usual)
    integer, intent(in) :: usual
    character(256) :: program, argument
    call get_command_argument(0, program)
    call get_command_argument(1, argument)
    bench_size = twin_size(trim(program) // c_null_char, trim(argument) // c_null_char, usual)
  end function

  subroutine bench_doubles(values, count, low, high)
    integer, intent(in) :: count
    real(dp), intent(out) :: values(count)
    real(dp), intent(in) :: low, high
    integer :: i
    do i = 1, count
      values(i) = bench_random(low, high)
    end do
  end subroutine

  subroutine bench_floats(values, count, low, high)
    integer, intent(in) :: count
    real(sp), intent(out) :: values(count)
    real(dp), intent(in) :: low, high
    integer :: i
    do i = 1, count
      values(i) = real(bench_random(low, high), sp)
    end do
  end subroutine
end module
