! The cheapest fare between all pairs of airports in at most eight legs. The size is the number of airports.
! Register block: a min-plus product of integers, squared repeatedly with a copy back.
module routes
  implicit none
  integer, parameter :: no_route = 100000
contains
  subroutine join_routes(n, fare, joined)
    integer, intent(in) :: n, fare(n, n)
    integer, intent(out) :: joined(n, n)
    integer :: from, to, via, best
    do from = 1, n
      do to = 1, n
        best = no_route
        do via = 1, n
          best = min(best, fare(via, from) + fare(to, via))
        end do
        joined(to, from) = best
      end do
    end do
  end subroutine
end module

program cheapest_routes
  use bench
  use routes
  implicit none
  integer, allocatable :: fare(:, :), spare(:, :)
  integer :: n, rounds, round, from, to
  real(dp) :: start, seconds

  n = bench_size(650)
  rounds = bench_param(3)
  allocate(fare(n, n), spare(n, n), source=no_route)
  do from = 1, n
    do to = 1, n
      if (from == to) then
        fare(to, from) = 0
      else if (bench_random(0d0, 1d0) < 0.02d0) then
        fare(to, from) = int(bench_random(40d0, 900d0))
      end if
    end do
  end do

  start = bench_clock()
  do round = 1, rounds
    call join_routes(n, fare, spare)
    fare = spare
  end do
  seconds = bench_clock() - start

  call bench_report(seconds, 2d0 * rounds * n * n * n, 4, 8d0 * n * n)
  call bench_digest_ints(fare, size(fare))
  call bench_finish()
end program
