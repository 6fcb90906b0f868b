! Gravity in a cluster of stars, by direct summation. The size is the number of stars.
! Lanes: n-body sums with a square root and a division, over an array of a derived type, in vectors of three.
module gravity
  use bench, only: dp
  implicit none
  type star
    real(dp) :: pos(3), vel(3), mass
  end type
contains
  subroutine kick(stars, softening, dt)
    type(star), intent(inout) :: stars(:)
    real(dp), intent(in) :: softening, dt
    real(dp) :: pull(3), gap(3), r2
    integer :: i, j
    do i = 1, size(stars)
      pull = 0
      do j = 1, size(stars)
        gap = stars(j)%pos - stars(i)%pos
        r2 = gap(1)**2 + gap(2)**2 + gap(3)**2 + softening**2
        pull = pull + stars(j)%mass / (r2 * sqrt(r2)) * gap
      end do
      stars(i)%vel = stars(i)%vel + dt * pull
    end do
  end subroutine

  subroutine drift(stars, dt)
    type(star), intent(inout) :: stars(:)
    real(dp), intent(in) :: dt
    integer :: i
    do i = 1, size(stars)
      stars(i)%pos = stars(i)%pos + dt * stars(i)%vel
    end do
  end subroutine
end module

program star_cluster
  use bench
  use gravity
  implicit none
  type(star), allocatable :: stars(:)
  integer :: n, steps, step, i
  real(dp) :: start, seconds

  n = bench_size(4000)
  steps = bench_param(5)
  allocate(stars(n))
  do i = 1, n
    call bench_doubles(stars(i)%pos, 3, -1d0, 1d0)
    stars(i)%vel = 0
    stars(i)%mass = bench_random(0.5d0, 1.5d0) / n
  end do

  start = bench_clock()
  do step = 1, steps
    call kick(stars, 0.01_dp, 0.01_dp)
    call drift(stars, 0.01_dp)
  end do
  seconds = bench_clock() - start

  call bench_report(seconds, 18d0 * n * n * steps, 8, 104d0 * n)
  do i = 1, n
    call bench_digest_doubles(stars(i)%pos, 3)
    call bench_digest_doubles(stars(i)%vel, 3)
  end do
  call bench_finish()
end program
