! The depth of steady flow in each reach of a river network, from Manning's law.
! The size is the number of reaches.
! Lanes: a do while loop for each element, whose length depends on the data.
module manning
  use bench, only: dp
  implicit none
contains
  ! Discharge cubed, which spares the law its power of two thirds.
  elemental real(dp) function discharge_cubed(depth, width, conveyance)
    real(dp), intent(in) :: depth, width, conveyance
    real(dp) :: area, radius
    area = width * depth
    radius = area / (width + 2 * depth)
    discharge_cubed = (conveyance * area)**3 * radius * radius
  end function

  subroutine normal_depths(flow, width, slope, roughness, depth, halvings)
    real(dp), intent(in) :: flow(:), width(:), slope(:), roughness
    real(dp), intent(out) :: depth(:)
    integer, intent(out) :: halvings(:)
    real(dp) :: conveyance, wanted, low, high, middle
    integer :: r, tries
    do r = 1, size(flow)
      conveyance = sqrt(slope(r)) / roughness
      wanted = flow(r)**3
      low = 0
      high = 100
      tries = 0
      do while (high - low > 1e-9_dp * high .and. tries < 100)
        middle = 0.5_dp * (low + high)
        if (discharge_cubed(middle, width(r), conveyance) < wanted) then
          low = middle
        else
          high = middle
        end if
        tries = tries + 1
      end do
      depth(r) = 0.5_dp * (low + high)
      halvings(r) = tries
    end do
  end subroutine
end module

program river_depth
  use bench
  use manning
  implicit none
  real(dp), allocatable :: flow(:), width(:), slope(:), depth(:)
  integer, allocatable :: halvings(:)
  integer :: n
  real(dp) :: start, seconds

  n = bench_size(800000)
  allocate(flow(n), width(n), slope(n))
  allocate(depth(n), source=-1.0_dp)
  allocate(halvings(n), source=-1)
  call bench_doubles(flow, n, 0.1d0, 400d0)
  call bench_doubles(width, n, 5d0, 200d0)
  call bench_doubles(slope, n, 1d-4, 1d-2)

  start = bench_clock()
  call normal_depths(flow, width, slope, 0.035_dp, depth, halvings)
  seconds = bench_clock() - start

  call bench_report(seconds, 13 * sum(real(halvings, dp)) + 6d0 * n, 8, 36d0 * n)
  call bench_digest_doubles(depth, n)
  call bench_digest_ints(halvings, n)
  call bench_finish()
end program
