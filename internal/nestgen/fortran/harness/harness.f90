! Fills the arrays of a call, and prints a digest of each thing that it keeps.

block data harness_data
  integer(8) :: state
  common /harness_noise/ state
  data state /1/
end block data

subroutine begin_call(nest, n, m, p, variant)
  integer :: nest, n, m, p, variant
  integer(8) :: state
  common /harness_noise/ state
  state = 88172645463325252_8
  write(*, '(5(a,i0),a)', advance='no') 'nest_', nest, ' n=', n, ' m=', m, ' p=', p, ' variant=', variant, ':'
end subroutine

subroutine end_call()
  write(*, '(a)') ''
  flush(6)
end subroutine

! Shifts only, since Fortran has no integers that may overflow.
subroutine mix(hash, value)
  integer(8) :: hash, value
  hash = ieor(hash, value)
  hash = ieor(hash, ishft(hash, 13))
  hash = ieor(hash, ishft(hash, -7))
  hash = ieor(hash, ishft(hash, 17))
end subroutine

! From -1 to 1, with some zeros and ties.
real(8) function noise()
  integer(8) :: state
  common /harness_noise/ state
  call mix(state, 0_8)
  noise = real(ishft(state, -11), 8) * 2d0**(-52) - 1
  if (iand(state, 7_8) == 0) noise = 0.25d0 * (ibits(state, 8, 3) - 3)
end function

subroutine fill_r8(x, count)
  integer :: count, i
  real(8) :: x(count), noise
  do i = 1, count
    x(i) = noise()
  end do
end subroutine

subroutine fill_r4(x, count)
  integer :: count
  real :: x(count)
  real(8) :: wide(count)
  call fill_r8(wide, count)
  x = real(wide)
end subroutine

subroutine fill_c8(x, count)
  integer :: count
  complex(8) :: x(count)
  real(8) :: wide(2 * count)
  call fill_r8(wide, 2 * count)
  x = cmplx(wide(:count), wide(count + 1:), 8)
end subroutine

subroutine fill_i4(x, count)
  integer :: count, x(count)
  real(8) :: wide(count)
  call fill_r8(wide, count)
  x = int(1000 * wide)
end subroutine

subroutine fill_i8(x, count)
  integer :: count, narrow(count)
  integer(8) :: x(count)
  call fill_i4(narrow, count)
  x = narrow
end subroutine

subroutine fill_l4(x, count)
  integer :: count, narrow(count)
  logical :: x(count)
  call fill_i4(narrow, count)
  x = narrow > 0
end subroutine

! Every index is from 1 to d. Without repeats, those from 1 to d differ.
subroutine fill_indices(x, d, repeats)
  integer :: d, x(0:d + 1), i, other
  logical :: repeats
  real(8) :: noise
  x = 1
  do i = 1, d
    other = 1 + mod(int(1d6 * abs(noise())), i)
    x(i) = x(other)
    x(other) = i
  end do
  if (repeats) x = 1 + x / 3
end subroutine

subroutine keep_i8(x, count)
  integer :: count, i
  integer(8) :: x(count), hash
  hash = 1
  do i = 1, count
    call mix(hash, x(i))
  end do
  write(*, '(1x,z0)', advance='no') hash
end subroutine

subroutine keep_i4(x, count)
  integer :: count, x(count)
  call keep_i8(int(x, 8), count)
end subroutine

subroutine keep_l4(x, count)
  integer :: count
  logical :: x(count)
  call keep_i4(transfer(x, 1, count), count)
end subroutine

subroutine keep_r8(x, count)
  integer :: count
  real(8) :: x(count)
  call keep_i8(transfer(x, 1_8, count), count)
end subroutine

subroutine keep_r4(x, count)
  integer :: count
  real :: x(count)
  call keep_i4(transfer(x, 1, count), count)
end subroutine

subroutine keep_c8(x, count)
  integer :: count
  complex(8) :: x(count)
  call keep_i8(transfer(x, 1_8, 2 * count), 2 * count)
end subroutine
