! The patterns of column physics. Each loop or statement marked "parallel" must run on threads.
module physics
  implicit none
  integer, parameter :: wp = selected_real_kind(12)
  type grid
    integer :: levels
    real(wp), allocatable :: dz(:,:)
  end type
  interface saturation
    module procedure saturation_wp, saturation_single
  end interface
contains
  elemental real(wp) function saturation_wp(t)
    real(wp), intent(in) :: t
    saturation_wp = 6.112_wp * exp(17.67_wp * t / (t + 243.5_wp))
  end function

  elemental real function saturation_single(t)
    real, intent(in) :: t
    saturation_single = t**3
  end function

  pure subroutine solve(n, lower, diagonal, x, scale)
    integer, intent(in) :: n
    real(wp), intent(in) :: lower(:), diagonal(n)
    real(wp), intent(inout) :: x(:)
    real(wp), intent(in), optional :: scale
    real(wp) :: pivot(n)
    integer :: k
    pivot(1) = diagonal(1)
    do k = 2, n
      pivot(k) = diagonal(k) - lower(k)**2 / pivot(k-1)
      x(k) = x(k) - lower(k) / pivot(k-1) * x(k-1)
    end do
    x(n) = x(n) / pivot(n)
    do k = n - 1, 1, -1
      x(k) = (x(k) - lower(k+1) * x(k+1)) / pivot(k)
    end do
    if (present(scale)) x = x * scale
  end subroutine

  subroutine step(gr, columns, t, q, top, failed)
    type(grid), intent(in) :: gr
    integer, intent(in) :: columns
    real(wp), intent(inout) :: t(columns, gr%levels), q(:, 0:)
    integer, intent(out) :: top(columns)
    logical, intent(out) :: failed
    real(wp) :: work(gr%levels), energy
    integer :: i, k
    failed = .false.
    do i = 1, columns ! parallel
      work = 3 + gr%dz(i, :)
      call solve(gr%levels, gr%dz(i, :), work, t(i, :), scale=2.5_wp)
    end do
    do k = 1, gr%levels ! parallel
      do i = 1, columns
        q(i, k-1) = min(q(i, k-1), saturation(t(i, k)))
        if (q(i, k-1) > 6.4_wp) failed = .true.
      end do
    end do
    do i = 1, columns ! parallel
      energy = t(i, 1)
      if (columns > 3) then
        climb: do k = 2, gr%levels
          if (gr%dz(i, k) < 0.1_wp) cycle climb
          energy = energy - 0.3_wp * t(i, k) * gr%dz(i, k)
          if (energy < 0) exit climb
        end do climb
        top(i) = k
      end if
    end do
  end subroutine
end module

program columns
  use physics, only: advance => step, grid, dp => wp
  implicit none
  integer, parameter :: n = 37, levels = 19
  type(grid) :: gr
  real(dp) :: t(n, levels), q(2*n, levels)
  integer :: top(n), i, k
  logical :: failed
  gr%levels = levels
  allocate(gr%dz(n, levels))
  forall (i = 1:n, k = 1:levels) gr%dz(i, k) = mod(i * k, 11) / 11.0_dp
  t = 1 + gr%dz
  q = 7
  call advance(gr, n, t, q(:n, :), top, failed)
  print *, failed, top
  call advance(gr, n, t, q(2::2, :), top, failed) ! with gaps, so a guard fails
  print *, failed, top
  print '(4z17)', t, q
end program
