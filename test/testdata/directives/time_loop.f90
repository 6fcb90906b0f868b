! A model whose arrays must stay on the device through its time loop and its calls.
module model
  implicit none
  integer, parameter :: nx = 100, nz = 40
  real(8), allocatable :: weight(:,:)
contains
  subroutine tendency(state, change)
    real(8), intent(in) :: state(0:nx+1, nz)
    real(8), intent(out) :: change(nx, nz)
    real(8) :: flux(0:nx, nz)
    integer :: i, k
    do k = 1, nz ! threads: parallel do; device: collapse(2)
      do i = 0, nx
        flux(i, k) = limited(state(i+1, k) - state(i, k))
      end do
    end do
    do k = 1, nz ! all: yes
      do i = 1, nx
        change(i, k) = weight(i, k) * (flux(i, k) - flux(i-1, k))
      end do
    end do
  end subroutine

  real(8) function limited(slope)
    real(8), intent(in) :: slope
    limited = sign(min(abs(slope), 2d0), slope)
  end function

  subroutine advance(state, change, dt)
    real(8), intent(inout) :: state(0:nx+1, nz), change(nx, nz)
    real(8), intent(in) :: dt
    integer :: i, k
    do k = 1, nz ! all: yes
      state(0, k) = state(nx, k)
      state(nx+1, k) = state(1, k)
    end do
    call tendency(state, change)
    do k = 1, nz ! all: yes
      do i = 1, nx
        state(i, k) = state(i, k) + dt * change(i, k)
      end do
    end do
  end subroutine
end module

program time_loop
  use model
  implicit none
  real(8) :: state(0:nx+1, nz), change(nx, nz), peak
  integer :: i, k, step, steps, status
  character(8) :: text
  steps = 8
  call get_environment_variable('STEPS', text, status=status)
  if (status == 0) read (text, *) steps
  allocate(weight(nx, nz))
  open (10, status='scratch')
  write (10, *) (1 + mod(i, 7) / 8d0, i = 1, nx * nz)
  rewind (10)
  read (10, *) weight
  do k = 1, nz ! all: yes
    do i = 0, nx + 1
      state(i, k) = mod(i * k, 13)
    end do
  end do
  do step = 1, steps
    call advance(state, change, 0.1d0)
    if (step == 3) then
      print *, state(7, 7)
    end if
    if (step == 5) then
      state(9, 9) = 100
    end if
    peak = 0
    do k = 1, nz ! all: reduction(max: peak)
      do i = 1, nx
        peak = max(peak, abs(state(i, k)))
      end do
    end do
    print *, peak
  end do
  print '(4z17)', state
end program
