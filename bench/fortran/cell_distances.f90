! Euclidean distances from the cells of a new sample to those of an atlas. The size is the number of new cells.
! Register block: pairwise distances in single precision, through a function of two sections.
module distances
  implicit none
contains
  pure real function distance(p, q)
    real, intent(in) :: p(:), q(:)
    distance = sqrt(sum((p - q)**2))
  end function

  subroutine all_distances(query, atlas, table)
    real, intent(in) :: query(:, :), atlas(:, :)
    real, intent(out) :: table(:, :)
    integer :: i, j
    do i = 1, size(query, 2)
      do j = 1, size(atlas, 2)
        table(j, i) = distance(query(:, i), atlas(:, j))
      end do
    end do
  end subroutine
end module

program cell_distances
  use bench
  use distances
  implicit none
  real, allocatable :: query(:, :), atlas(:, :), table(:, :)
  integer :: queries, known, features
  real(dp) :: start, seconds, pairs

  queries = bench_size(1500)
  known = bench_param(2000)
  features = bench_param(200)
  allocate(query(features, queries), atlas(features, known), table(known, queries))
  call bench_floats(query, size(query), -3d0, 3d0)
  call bench_floats(atlas, size(atlas), -3d0, 3d0)
  call bench_floats(table, size(table), -3d0, 3d0)

  start = bench_clock()
  call all_distances(query, atlas, table)
  seconds = bench_clock() - start

  pairs = real(queries, dp) * known
  call bench_report(seconds, pairs * (3 * features + 1), 4, 4d0 * features * (queries + known) + 4 * pairs)
  call bench_digest_floats(table, size(table))
  call bench_finish()
end program
