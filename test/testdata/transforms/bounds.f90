! A time loop that names an allocatable array both whole and by a section.
! The second one gets it with another lower bound than its allocate statement gives.
module rod
  implicit none
  real(8), allocatable :: u(:), next(:)
contains
  subroutine relax(n)
    integer, intent(in) :: n
    integer :: t
    do t = 1, 40
      next(1:n) = (u(0:n-1) + u(2:n+1)) / 2
      u(1:n) = next
    end do
  end subroutine
end module

program bounds
  use rod
  implicit none
  integer, parameter :: n = 3000
  real(8) :: shifted(0:n-1)
  integer :: i
  allocate(u(0:n+1), next(n))
  u = [(mod(i * 7, 13), i = 0, n + 1)]
  call relax(n)
  print *, u
  shifted = 5
  deallocate(next)
  next = shifted
  call partly(n - 1)
  print *, u, lbound(next)
contains
  subroutine partly(m)
    integer, intent(in) :: m
    integer :: t
    do t = 1, 40
      next(1:m) = (u(0:m-1) + u(2:m+1)) / 2
      u(1:m+1) = next
    end do
  end subroutine
end program
