! The ways in which the host reaches an array between kernels, and the arrays that no clause can copy.
module fields
  implicit none
  integer, parameter :: n = 6
  real(8), parameter :: table(3) = [2, 3, 5]
  type grid
    integer :: levels
    real(8), allocatable :: dz(:), mass(:), unused(:)
  end type
  type point
    real(8) :: x, y
  end type
  real(8) :: global(n), gain = 2
  real(8), allocatable :: growing(:)
contains
  subroutine bump(a)
    real(8), intent(inout) :: a(n)
    integer :: i
    do i = 1, n ! all: yes
      a(i) = a(i) * gain + i
    end do
  end subroutine

  subroutine mixed(a, leave)
    real(8), intent(inout) :: a(n)
    logical, intent(in) :: leave
    call bump(a)
    a(2) = a(1)
    if (leave) return
    call bump(a)
    global(1) = global(2) + a(3)
  end subroutine

  real(8) function bumped(a)
    real(8), intent(inout) :: a(n)
    call bump(a)
    bumped = a(1)
  end function

  function shifted(a)
    real(8), intent(in) :: a(n)
    real(8) :: shifted(n)
    integer :: i
    do i = 1, n ! all: yes
      shifted(i) = a(i) + 1
    end do
  end function

  function across(a) result(row)
    real(8), intent(in) :: a(n)
    real(8) :: row(3)
    integer :: i
    do i = 1, 3 ! threads: parallel do; device: none device-data
      row(i) = a(i) + 1
    end do
  end function

  subroutine results(a, plane)
    real(8), intent(inout) :: a(n), plane(n, 3)
    real(8) :: work(n)
    integer :: pass
    do pass = 1, 2
      call bump(a)
      work = shifted(a)
      call bump(work)
      call bump(work)
      call add(work, work, a)
    end do
    plane(n, :) = across(a)
  end subroutine

  integer function first(lengths)
    integer, intent(in) :: lengths(n)
    first = lengths(1)
  end function

  subroutine bounds(a)
    real(8), intent(inout) :: a(n)
    integer :: lengths(n), i, pass
    do pass = 1, 3
      do i = 1, n ! all: yes
        lengths(i) = pass
      end do
      do i = 1, first(lengths) ! all: yes
        a(i) = a(i) + lengths(i)
      end do
      print *, pass
    end do
  end subroutine

  subroutine twins(a, b, from, to, wide)
    real(8), intent(in) :: a(n), b(n)
    integer, intent(in) :: from, to
    real(8), intent(inout) :: wide(9000)
    wide(from:to + 7) = a(1) + b(2) ! all: yes
  end subroutine

  subroutine relay(a)
    real(8), intent(inout) :: a(:)
    call bump(a)
    call packed(a)
    call guarded(a)
  end subroutine

  subroutine guarded(a)
    real(8), intent(inout) :: a(n)
    !$omp critical
    gain = gain + 0.125d0
    call bump(a)
    !$omp end critical
    gain = gain - 0.125d0
    call bump(a)
  end subroutine

  subroutine packed(a)
    real(8), intent(inout), contiguous :: a(:)
    a = a + 1 ! all: yes
  end subroutine

  subroutine add(a, b, c)
    real(8), intent(in) :: a(n), b(n)
    real(8), intent(out) :: c(n)
    integer :: i
    do i = 1, n ! all: yes
      c(i) = a(i) + b(i)
    end do
  end subroutine

  subroutine difference(a, b, c)
    real(8), intent(in) :: a(n - 1), b(n - 1)
    real(8), intent(out) :: c(n - 1)
    integer :: i
    do i = 1, n - 1 ! threads: parallel do; device: none device-data
      c(i) = a(i) - b(i)
    end do
  end subroutine

  subroutine with_gaps(a)
    real(8), intent(inout) :: a(:)
    integer :: i
    do i = 1, size(a) ! threads: parallel do; device: none device-data
      a(i) = a(i) + i
    end do
  end subroutine

  subroutine without_gaps(a)
    real(8), intent(inout) :: a(0:)
    integer :: i
    do i = 0, size(a) - 1 ! all: yes
      a(i) = a(i) + i
    end do
  end subroutine

  subroutine maybe(a, b)
    real(8), intent(inout) :: a(n)
    real(8), intent(in), optional :: b(n)
    integer :: i
    do i = 1, n ! device: none device-data
      if (present(b)) a(i) = a(i) + b(i)
    end do
  end subroutine

  real(8) function scaled(x)
    real(8), intent(in) :: x
    scaled = x * gain
  end function

  subroutine weigh(gr)
    type(grid), intent(inout) :: gr
    integer :: k, pass
    do pass = 1, 3
      do k = 1, gr%levels
        gr%mass(k) = gr%mass(k) + gr%dz(k) * gr%levels
        if (k > n) gr%unused(k) = 0
      end do
      if (pass == 2) gr%levels = gr%levels - 1
    end do
  end subroutine
end module

program data
  use fields
  implicit none
  real(8) :: a(n), b(n), c(n), plane(n, 3), old(n), wide(9000), kin(n)
  common /legacy/ old
  type(grid) :: gr
  type(point) :: points(n)
  integer :: i, step
  a = 1
  b = 2
  global = 3
  plane = 4
  old = 5
  kin = 1 ! device: none device-data
  wide = 7
  i = 2
  call twins(a, a, i, i, wide)
  print *, wide(:10)
  allocate(growing(2), gr%dz(n), gr%mass(n))
  growing(:) = 6
  gr%levels = n
  gr%dz(:) = 0.5
  gr%mass(:) = 0
  do step = 1, 3
    call bump(a)
    call bump(global)
    call mixed(b, step == 2)
    gain = gain + 0.25d0
    if (bumped(a) > 50) call bump(b)
    call add(a, a, c)
    call add(plane(:, 1), plane(:, 2), plane(:, 3))
    call bump(plane(:, step))
    call bump(plane(1, 2))
    call difference(c(2:), c(:n-1), b)
    call with_gaps(a(::2))
    call without_gaps(c)
    call results(a, plane)
    call bounds(b)
    call relay(c)
    call relay(plane(:, 1))
    call maybe(a, c)
    call maybe(a)
    call contained
    call bump(kin)
    call weigh(gr)
    call bump(gr%mass)
    call bump(gr%mass)
    call bump(old)
    do i = 1, n
      b(i) = b(i) + old(i)
    end do
    do i = 1, size(growing) ! all: yes
      growing(i) = growing(i) + a(1)
    end do
    growing = [growing, c(2)]
    do i = 1, n ! threads: parallel do; device: none device-call
      c(i) = scaled(c(i))
    end do
    do i = 1, n ! all: yes
      points(i) = point(c(i), b(i))
    end do
    points(2)%y = points(1)%x
    do i = 1, n
      b(i) = b(i) + table(1 + mod(i, 3))
    end do
    associate (view => c(2:4))
      view(1) = view(3)
    end associate
  end do
  do while (c(1) < 1d9)
    call bump(c)
  end do
  select case (int(global(1)) / 1000000)
  case (0)
    call bump(global)
  case default
    call bump(b)
  end select
  print *, a, b, c, global, plane, growing, gr%mass, points, old, kin
contains
  subroutine contained
    integer :: k
    do k = 1, n ! all: yes
      kin(k) = kin(k) + k
    end do
  end subroutine
end program
