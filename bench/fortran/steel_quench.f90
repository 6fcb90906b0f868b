! A steel block quenched in oil, with the heat given off as it hardens. The size is the side of the block.
! Time tiles: 3-D in single precision, with a pointwise second field, ghost faces as sections and a copy back.
module steel
  implicit none
  real, parameter :: fourier = 0.15, biot = 0.3, oil = 60.0, onset = 700.0, latent = 80.0
contains
  subroutine quench(nx, ny, nz, steps, temp, next, hard)
    integer, intent(in) :: nx, ny, nz, steps
    real, dimension(0:nx+1, 0:ny+1, 0:nz+1), intent(inout) :: temp, next, hard
    real :: here, around, formed
    integer :: t, i, j, k
    do t = 1, steps
      ! The block rests on an insulating base, at k = 0. The other faces lose heat to the oil.
      temp(1:nx, 1:ny, 0) = temp(1:nx, 1:ny, 1)
      temp(1:nx, 1:ny, nz+1) = (1 - biot) * temp(1:nx, 1:ny, nz) + biot * oil
      temp(1:nx, 0, 1:nz) = (1 - biot) * temp(1:nx, 1, 1:nz) + biot * oil
      temp(1:nx, ny+1, 1:nz) = (1 - biot) * temp(1:nx, ny, 1:nz) + biot * oil
      temp(0, 1:ny, 1:nz) = (1 - biot) * temp(1, 1:ny, 1:nz) + biot * oil
      temp(nx+1, 1:ny, 1:nz) = (1 - biot) * temp(nx, 1:ny, 1:nz) + biot * oil
      do k = 1, nz
        do j = 1, ny
          do i = 1, nx
            here = temp(i, j, k)
            around = temp(i, j, k-1) + temp(i, j, k+1) + temp(i, j-1, k) + temp(i, j+1, k) &
                   + temp(i-1, j, k) + temp(i+1, j, k)
            formed = merge(0.02 * (1 - hard(i, j, k)), 0.0, here < onset)
            hard(i, j, k) = hard(i, j, k) + formed
            next(i, j, k) = here + fourier * (around - 6 * here) + latent * formed
          end do
        end do
      end do
      temp = next
    end do
  end subroutine
end module

program steel_quench
  use bench
  use steel
  implicit none
  real, allocatable, dimension(:, :, :) :: temp, next, hard
  integer :: nx, ny, nz, steps
  real(dp) :: start, seconds

  nx = bench_size(170)
  ny = bench_param(nx)
  nz = bench_param(nx)
  steps = bench_param(32)
  allocate(temp(0:nx+1, 0:ny+1, 0:nz+1))
  call bench_floats(temp, size(temp), 840d0, 860d0)
  next = 0 * temp
  hard = 0 * temp

  start = bench_clock()
  call quench(nx, ny, nz, steps, temp, next, hard)
  seconds = bench_clock() - start

  call bench_report(seconds, 15d0 * nx * ny * nz * steps, 4, 16d0 * size(temp))
  call bench_digest_floats(temp, size(temp))
  call bench_digest_floats(hard, size(hard))
  call bench_finish()
end program
