! Sod's shock tube, by the Lax-Friedrichs scheme for the Euler equations. The size is the number of cells.
! Time tiles: three 1-D fields in array syntax, with an elemental function, ghost cells and a copy back.
program shock_tube
  use bench
  implicit none
  real(dp), parameter :: gamma = 1.4_dp
  real(dp), allocatable, dimension(:) :: rho, mom, energy, new_rho, new_mom, new_energy, mom_flux, energy_flux
  integer :: n, steps, t, i
  real(dp) :: dx, dt, c, u, p, start, seconds

  n = bench_size(500000)
  steps = bench_param(220)
  allocate(rho(0:n+1), mom(0:n+1), energy(0:n+1), mom_flux(0:n+1), energy_flux(0:n+1), source=1.0_dp)
  allocate(new_rho(n), new_mom(n), new_energy(n), source=1.0_dp)
  do i = 1, n
    rho(i) = merge(1.0_dp, 0.125_dp, i <= n / 2) * bench_random(0.99d0, 1.01d0)
    mom(i) = rho(i) * bench_random(-0.01d0, 0.01d0)
    energy(i) = merge(1.0_dp, 0.1_dp, i <= n / 2) / (gamma - 1)
  end do
  dx = 1.0_dp / n
  dt = 0.3_dp * dx
  c = 0.5_dp * dt / dx

  start = bench_clock()
  do t = 1, steps
    ! Both ends are closed.
    rho(0) = rho(1)
    mom(0) = -mom(1)
    energy(0) = energy(1)
    rho(n+1) = rho(n)
    mom(n+1) = -mom(n)
    energy(n+1) = energy(n)

    do i = 0, n + 1
      u = mom(i) / rho(i)
      p = pressure(rho(i), mom(i), energy(i))
      mom_flux(i) = mom(i) * u + p
      energy_flux(i) = (energy(i) + p) * u
    end do
    new_rho(1:n) = 0.5_dp * (rho(0:n-1) + rho(2:n+1)) - c * (mom(2:n+1) - mom(0:n-1))
    new_mom(1:n) = 0.5_dp * (mom(0:n-1) + mom(2:n+1)) - c * (mom_flux(2:n+1) - mom_flux(0:n-1))
    new_energy(1:n) = 0.5_dp * (energy(0:n-1) + energy(2:n+1)) - c * (energy_flux(2:n+1) - energy_flux(0:n-1))
    rho(1:n) = new_rho
    mom(1:n) = new_mom
    energy(1:n) = new_energy
  end do
  seconds = bench_clock() - start

  call bench_report(seconds, 25d0 * n * steps, 8, 48d0 * n)
  call bench_digest_doubles(rho(1:n), n)
  call bench_digest_doubles(mom(1:n), n)
  call bench_digest_doubles(energy(1:n), n)
  call bench_finish()

contains

  elemental real(dp) function pressure(rho, mom, energy)
    real(dp), intent(in) :: rho, mom, energy
    pressure = (gamma - 1) * (energy - 0.5_dp * mom * mom / rho)
  end function
end program
