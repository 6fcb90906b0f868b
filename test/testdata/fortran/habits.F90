! What -fopenmp would change. Each loop marked "parallel" must run on threads.
#define LEVELS 3000000
subroutine large(n, total)
  integer :: n, i, k
  real(8) :: total(n), work(LEVELS) ! far more than a thread's stack, or the program's
  do i = 1, n ! parallel
    do k = 1, LEVELS
      work(k) = mod(k, i + 1)
    end do
    total(i) = work(LEVELS / i) &
#if LEVELS > 10
      + work(17) &
#else
      - work(1) &
#endif
      + __LINE__
  end do
end subroutine

program habits
  real(8) :: total(4)
  !$ print *, 'woken'
#ifdef _OPENMP
  print *, 'woken'
#endif
  call large(4, total)
  print *, total, __LINE__
end program
