! A comment names the warning on its loop's directive, or none.
subroutine audited(n, a, b, grid)
  implicit none
  integer :: n, i, k
  real :: a(n), b(n), grid(n, n), work(n), t, total
  !$omp parallel do private(t)
  do i = 1, n ! warns none
    t = a(i)
    b(i) = t * t
  end do
  !$omp parallel do
  do i = 1, n ! warns directive-private
    t = a(i)
    b(i) = t * t
  end do
  !$acc parallel loop
  do i = 1, n ! warns none
    t = a(i)
    b(i) = t * t
  end do
  !$acc parallel loop gang vector
  do i = 1, n ! warns directive-private
    work = grid(:, i)
    grid(:, i) = work(n:1:-1)
  end do
  !$acc parallel loop gang vector collapse(2)
  do i = 1, n ! warns directive-dependence
    do k = 2, n
      grid(k, i) = grid(k-1, i)
    end do
  end do
  !$omp parallel do
  do i = 1, n ! warns none
    do k = 2, n
      grid(k, i) = grid(k-1, i)
    end do
  end do
  total = 0
  !$omp parallel do
  do i = 1, n ! warns directive-dependence
    total = total + a(i)
  end do
  !$omp parallel do reduction(+:total)
  do i = 1, n ! warns none
    total = total + a(i)
  end do
  !$omp parallel do reduction(max:total)
  do i = 1, n ! warns directive-dependence
    total = total + a(i)
  end do
  !$omp parallel do private(total)
  do i = 1, n ! warns directive-private
    b(i) = total
  end do
  !$omp parallel do private(work) firstprivate(t)
  do i = 1, n ! warns none
    work = t
    grid(:, i) = work
  end do
  b(1) = total
end subroutine
