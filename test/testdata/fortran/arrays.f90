! Array syntax is loops. Each loop or statement marked "parallel" must run on threads.
program arrays
  implicit none
  integer, parameter :: n = 41, m = 23
  type particle
    real :: x, v(2)
  end type
  real(8), target :: a(-3:n, m), b(-3:n, m)
  real(8), pointer :: p(:, :)
  real(8), allocatable :: sums(:)
  complex(8) :: z(n)
  type(particle) :: cloud(n)
  integer :: i, j, order(n), found(2)

  do concurrent (i = -3:n, j = 1:m) ! parallel
    a(i, j) = modulo(i * 7 + j * 3, 13) - 5.5d0
  end do
  b = sign(a**3, -a) / 7 ! parallel
  a(-2:, :) = a(:n-1, :) + b(-2:, :) ! reads what it stores
  where (a > 0) ! parallel
    b = sqrt(a)
  elsewhere (a < -20)
    b = -b
  elsewhere
    b = 0
  end where
  allocate(sums(m))
  sums = sum(a * b, dim=1) ! parallel
  sums = maxval(b(:n-9, :), dim=2) ! allocates anew
  found = maxloc(a) ! parallel
  i = count(a > b .or. b == 0) ! parallel
  print *, found, i, size(sums)
  p => a
  p(0:, 2:) = b(0:, :m-1) * p(0:, 2:) ! parallel
  p => b
  p(:, 2:) = b(:, :m-1) + 1 ! the same array, by two names
  order = [(n + 1 - i, i = 1, n)]
  z = cmplx(a(order, 2), b(1:, 3), 8) / cmplx(2, a(1:, 5), 8) ! parallel
  associate (first => a(1:, 1))
    do i = 1, n ! parallel
      block
        real :: speed(2)
        speed = [real(first(i)), real(aimag(z(i)))]
        cloud(i) = particle(dot_product(speed, speed), speed)
      end block
    end do
  end associate
  cloud%x = cloud%x + cshift(cloud%v(2), 1) ! parallel
  print '(4z17)', a, b, sums, z
  print *, cloud
end program
