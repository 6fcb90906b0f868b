! Dynamic time warping of recordings against a template. The size is the length of a recording.
! Wavefront: dynamic programming in a table of doubles.
module warping
  use bench, only: dp
  implicit none
contains
  subroutine warp(n, m, signal, template, cost)
    integer, intent(in) :: n, m
    real(dp), intent(in) :: signal(n), template(m)
    real(dp), intent(out) :: cost(m, n)
    integer :: i, j
    cost(1, 1) = abs(signal(1) - template(1))
    do j = 2, m
      cost(j, 1) = cost(j-1, 1) + abs(signal(1) - template(j))
    end do
    do i = 2, n
      cost(1, i) = cost(1, i-1) + abs(signal(i) - template(1))
      do j = 2, m
        cost(j, i) = abs(signal(i) - template(j)) + min(cost(j-1, i-1), cost(j, i-1), cost(j-1, i))
      end do
    end do
  end subroutine
end module

program time_warping
  use bench
  use warping
  implicit none
  real(dp), allocatable :: template(:), signal(:, :), cost(:, :), distance(:)
  integer :: n, m, recordings, r
  real(dp) :: start, seconds

  n = bench_size(2500)
  m = bench_param(2000)
  recordings = bench_param(30)
  allocate(template(m), signal(n, recordings))
  allocate(cost(m, n), distance(recordings), source=-1.0_dp)
  call bench_doubles(template, m, -1d0, 1d0)
  call bench_doubles(signal, size(signal), -1d0, 1d0)

  start = bench_clock()
  do r = 1, recordings
    call warp(n, m, signal(:, r), template, cost)
    distance(r) = cost(m, n)
  end do
  seconds = bench_clock() - start

  call bench_report(seconds, 5d0 * n * m * recordings, 8, 8d0 * n * (m + recordings))
  call bench_digest_doubles(distance, recordings)
  call bench_digest_doubles(cost, size(cost))
  call bench_finish()
end program
