! Fits a Gaussian process: factors the kernel matrix and whitens the observations.
! The size is the number of observations.
! Factorization: an upper Cholesky factor by rows, with dot_product on sections.
module cholesky
  use bench, only: dp
  implicit none
contains
  subroutine factor(n, kernel, upper)
    integer, intent(in) :: n
    real(dp), intent(in) :: kernel(n, n)
    real(dp), intent(inout) :: upper(n, n)
    real(dp) :: pivot
    integer :: i, j
    do j = 1, n
      pivot = sqrt(kernel(j, j) - dot_product(upper(1:j-1, j), upper(1:j-1, j)))
      upper(j, j) = pivot
      do i = j + 1, n
        upper(j, i) = (kernel(j, i) - dot_product(upper(1:j-1, i), upper(1:j-1, j))) / pivot
      end do
    end do
  end subroutine

  subroutine whiten(n, upper, y)
    integer, intent(in) :: n
    real(dp), intent(in) :: upper(n, n)
    real(dp), intent(inout) :: y(n)
    integer :: i
    do i = 1, n
      y(i) = (y(i) - dot_product(upper(1:i-1, i), y(1:i-1))) / upper(i, i)
    end do
  end subroutine
end module

program gaussian_process
  use bench
  use cholesky
  implicit none
  real(dp), allocatable :: x(:), y(:), kernel(:, :), upper(:, :)
  integer :: n, i
  real(dp) :: start, seconds

  n = bench_size(1400)
  allocate(x(n), y(n), kernel(n, n), upper(n, n))
  call bench_doubles(x, n, 0d0, 20d0)
  call bench_doubles(y, n, -1d0, 1d0)
  do i = 1, n
    kernel(:, i) = 1 / (1 + (x(i) - x)**2)
    kernel(i, i) = kernel(i, i) + 0.1d0
    upper(:, i) = 0
  end do

  start = bench_clock()
  call factor(n, kernel, upper)
  call whiten(n, upper, y)
  seconds = bench_clock() - start

  call bench_report(seconds, (n / 3d0 + 1.5d0) * n * n, 8, 8d0 * n * n)
  call bench_digest_doubles(upper, size(upper))
  call bench_digest_doubles(y, n)
  call bench_finish()
end program
