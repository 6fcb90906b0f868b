! Implicit vertical mixing of temperature in ocean columns. The size is the number of columns.
! Lanes: a tridiagonal solver for each column, called on sections, with automatic work arrays.
module ocean
  use bench, only: dp
  implicit none
contains
  ! mixing(k) couples levels k and k + 1. No heat crosses the surface or the floor.
  pure subroutine mix_column(levels, dt, mixing, temp)
    integer, intent(in) :: levels
    real(dp), intent(in) :: dt, mixing(levels)
    real(dp), intent(inout) :: temp(levels)
    real(dp) :: upper(levels), rhs(levels), above, below, scale
    integer :: k
    below = dt * mixing(1)
    upper(1) = -below / (1 + below)
    rhs(1) = temp(1) / (1 + below)
    do k = 2, levels
      above = dt * mixing(k - 1)
      below = merge(dt * mixing(k), 0.0_dp, k < levels)
      scale = 1 / (1 + above + below + above * upper(k - 1))
      upper(k) = -below * scale
      rhs(k) = (temp(k) + above * rhs(k - 1)) * scale
    end do
    temp(levels) = rhs(levels)
    do k = levels - 1, 1, -1
      temp(k) = rhs(k) - upper(k) * temp(k + 1)
    end do
  end subroutine

  subroutine mix_ocean(columns, levels, steps, dt, mixing, temp)
    integer, intent(in) :: columns, levels, steps
    real(dp), intent(in) :: dt, mixing(levels, columns)
    real(dp), intent(inout) :: temp(levels, columns)
    integer :: step, c
    do step = 1, steps
      do c = 1, columns
        call mix_column(levels, dt, mixing(:, c), temp(:, c))
      end do
    end do
  end subroutine
end module

program ocean_mixing
  use bench
  use ocean
  implicit none
  real(dp), allocatable :: mixing(:, :), temp(:, :)
  integer :: columns, levels, steps
  real(dp) :: start, seconds

  columns = bench_size(16000)
  levels = bench_param(75)
  steps = bench_param(30)
  allocate(mixing(levels, columns), temp(levels, columns))
  call bench_doubles(mixing, size(mixing), 1d-5, 1d-3)
  call bench_doubles(temp, size(temp), 2d0, 25d0)

  start = bench_clock()
  call mix_ocean(columns, levels, steps, 900.0_dp, mixing, temp)
  seconds = bench_clock() - start

  call bench_report(seconds, 13d0 * size(temp) * steps, 8, 24d0 * size(temp))
  call bench_digest_doubles(temp, size(temp))
  call bench_finish()
end program
