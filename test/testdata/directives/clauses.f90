! What each kind of variable needs, and the loops that must get no directive.
module shared_scratch
  implicit none
  real(8) :: hidden
contains
  real(8) function peek()
    peek = hidden + 1
  end function

  real(8) function twice(x)
    real(8), intent(in) :: x
    twice = 2 * x
  end function

  pure subroutine clear(n, a)
    integer, intent(in) :: n
    real(8), intent(out) :: a(n)
    integer :: i
    do i = 1, n ! all: none pure
      a(i) = i
    end do
  end subroutine

  subroutine scalars(n, a, b)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n), b(n)
    real(8) :: t, last, total, high
    integer :: i, j, at, count, bits
    logical :: found
    do i = 1, n ! all: private(t)
      t = twice(a(i))
      b(i) = t * t
    end do
    last = -1
    do i = 1, n ! threads: lastprivate(last); device: none last-value
      last = a(i) + 1
      b(i) = b(i) + last
    end do
    at = -3
    do i = 1, n ! threads: lastprivate(conditional: at); device: none last-value
      if (a(i) > 5) at = i
    end do
    do j = 1, n ! all: yes
      b(j) = b(j) + 1
    end do
    count = 2
    bits = 0
    high = -1
    found = .false.
    do i = 1, n ! all: reduction(+: count)
      if (a(i) > 3) count = count + 1
      bits = ieor(bits, i)
      high = max(high, b(i))
      if (a(i) > 6) found = .true.
    end do
    print *, last, at, j, count, bits, high, found
    total = 0
    do i = 1, n ! all: none
      total = total + a(i) / 3
    end do
    j = 0
    do i = 1, n ! all: none carried-scalar
      j = j + 1
      b(j) = b(j) + a(i)
    end do
    do i = 1, n ! all: none private
      hidden = a(i)
      b(i) = b(i) + peek()
    end do
    print *, total, b
  end subroutine

  subroutine arrays(n, m, a, order)
    integer, intent(in) :: n, m, order(n)
    real(8), intent(inout) :: a(n, m)
    real(8) :: small(4), column(m), large(40000)
    integer :: i, k, bins(0:3)
    real(8) :: half, x
    half(x) = x / 2
    forall (i = 1:n) a(i, 3) = half(a(i, 3)) ! all: none array-statement
    do i = 1, n ! all: small
      do k = 1, 4
        small(k) = a(i, 1) + k
      end do
      a(i, 2) = small(1) * small(4)
    end do
    do i = 1, n ! threads: column; device: none private
      do k = 1, m
        column(k) = a(i, k) + 1
      end do
      do k = 1, m
        a(i, k) = column(m + 1 - k)
      end do
    end do
    do i = 1, n ! all: none large-private
      do k = 1, 40000 ! all: yes
        large(k) = i + k
      end do
      a(i, 1) = a(i, 1) + large(7) + large(40000)
    end do
    bins = 0
    do i = 1, n ! threads: reduction(+: bins); device: none reduction
      bins(mod(order(i), 4)) = bins(mod(order(i), 4)) + 1
    end do
    do i = 1, n ! all: none
      a(order(i), 1) = i
    end do
    do k = 2, m ! all: none dependence
      do i = 1, n ! all: yes
        a(i, k) = a(i, k) + a(i, k-1)
      end do
    end do
    a(:, 1) = a(:, 1) * 2 ! all: yes
    where (a > 50) a = a - 7 ! all: yes
    a(2:, 1) = a(:n-1, 1) ! all: none
    k = 1; do i = 1, n ! all: none no-line
      a(i, k) = a(i, k) + 1
    end do
    do i = 1, n ! all: none no-line
      a(i, 2) = a(i, 2) + 1
    end do; print *, bins, a
  end subroutine

  subroutine traps(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n)
    integer :: i, max
    a = a / a(2) ! all: none
    max = 0
    do i = 1, n ! all: none
      if (int(a(i)) > max) max = int(a(i))
    end do
    print *, a, max
  end subroutine

  subroutine overlapping(p, q)
    real(8), pointer, intent(in) :: p(:), q(:)
    integer :: i
    do i = 1, size(p) ! all: none needs-guard
      p(i) = q(i) + 1
    end do
  end subroutine
end module

program clauses
  use shared_scratch
  implicit none
  integer, parameter :: n = 9
  real(8) :: a(n), b(n), grid(n, 5)
  real(8), target :: line(n + 1)
  real(8), pointer :: p(:), q(:)
  integer :: i
  call clear(n, a)
  call scalars(n, a, b)
  call scalars(0, a, b)
  call traps(n, a)
  call clear(n * 5, grid)
  call arrays(n, 5, grid, [(1 + mod(i * i, n), i = 1, n)])
  line = 0
  p => line(2:)
  q => line(:n)
  call overlapping(p, q)
  print *, line
end program
