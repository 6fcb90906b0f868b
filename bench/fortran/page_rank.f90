! PageRank on a web whose links are mostly to nearby pages. The size is the number of pages.
! Memory-bound: a where construct, and sums over sparse rows held in a derived type.
module web_graph
  use bench
  implicit none
  type graph
    integer :: pages
    integer, allocatable :: first(:)  ! the links into page p are first(p) to first(p + 1) - 1
    integer, allocatable :: source(:) ! the page that each link comes from
    integer, allocatable :: out_degree(:)
  end type
contains
  subroutine iterate(g, damping, rank, share)
    type(graph), intent(in) :: g
    real(dp), intent(in) :: damping
    real(dp), intent(inout) :: rank(:), share(:)
    real(dp) :: inflow
    integer :: p, link
    where (g%out_degree > 0)
      share = rank / g%out_degree
    elsewhere
      share = 0
    end where
    do p = 1, g%pages
      inflow = 0
      do link = g%first(p), g%first(p + 1) - 1
        inflow = inflow + share(g%source(link))
      end do
      rank(p) = (1 - damping) / g%pages + damping * inflow
    end do
  end subroutine

  subroutine random_web(pages, g)
    integer, intent(in) :: pages
    type(graph), intent(out) :: g
    integer :: p, link, reach, from
    g%pages = pages
    allocate(g%first(pages + 1))
    g%first(1) = 1
    do p = 1, pages
      g%first(p + 1) = g%first(p) + int(bench_random(1d0, 32d0))
    end do
    allocate(g%source(g%first(pages + 1) - 1), g%out_degree(pages), source=0)
    do p = 1, pages
      do link = g%first(p), g%first(p + 1) - 1
        reach = pages
        if (bench_random(0d0, 1d0) < 0.95d0) reach = 2000
        from = 1 + mod(p - 1 + int(bench_random(0d0, real(reach, dp))), pages)
        g%source(link) = from
        g%out_degree(from) = g%out_degree(from) + 1
      end do
    end do
  end subroutine
end module

program page_rank
  use web_graph
  implicit none
  type(graph) :: web
  real(dp), allocatable :: rank(:), share(:)
  integer :: pages, rounds, round
  real(dp) :: start, seconds, links

  pages = bench_size(1000000)
  rounds = bench_param(12)
  call random_web(pages, web)
  allocate(rank(pages), share(pages), source=1.0_dp / pages)

  start = bench_clock()
  do round = 1, rounds
    call iterate(web, 0.85_dp, rank, share)
  end do
  seconds = bench_clock() - start

  links = size(web%source)
  call bench_report(seconds, (links + 3d0 * pages) * rounds, 8, (4 * links + 24d0 * pages) * rounds)
  call bench_digest_doubles(rank, pages)
  call bench_finish()
end program
