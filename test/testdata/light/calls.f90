! The calls whose arguments differ in Fortran.
program calls
  use omp_lib
  implicit none
  integer(omp_nest_lock_kind) :: nest
  integer(omp_lock_kind) :: simple
  integer(omp_sched_kind) :: kind
  integer :: chunk, total, depth, i
  real(8) :: a(1000)

  call omp_init_nest_lock(nest)
  call omp_init_lock(simple)
  call omp_set_nested(.true.)
  call omp_set_num_threads(3_8)
  call omp_set_schedule(omp_sched_guided, 4)
  total = 0
  !$omp parallel
  !$omp parallel num_threads(4) private(depth)
  call omp_set_nest_lock(nest)
  depth = omp_test_nest_lock(nest)
  total = total + depth * omp_get_team_size(1) + omp_get_ancestor_thread_num(1)
  call omp_unset_nest_lock(nest)
  call omp_unset_nest_lock(nest)
  !$omp barrier
  call visit(count_one)
  !$omp end parallel
  !$omp end parallel
  !$omp parallel do schedule(runtime)
  do i = 1, size(a)
    a(i) = i
  end do
  call omp_get_schedule(kind, chunk)
  call omp_destroy_nest_lock(nest)
  print *, total, sum(a), kind, chunk, omp_in_parallel(), omp_get_wtick() > 0
contains
  subroutine visit(action)
    external :: action
    call action()
  end subroutine
  subroutine count_one()
    call omp_set_lock(simple)
    total = total + 100
    call omp_unset_lock(simple)
  end subroutine
end program
