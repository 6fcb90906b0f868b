module counting
  implicit none
  integer, private :: calls = 0
  real, private :: scale = 2
contains
  real function counted(x)
    real, intent(in) :: x
    calls = 3 * calls + 1
    counted = x + calls
  end function
  real function scaled(x)
    real, intent(in) :: x
    scaled = x * scale
  end function
end module

subroutine verdicts(n, a, b, strided, at)
  use counting
  implicit none
  integer :: n, at(n), i
  real :: a(n), b(n), strided(:), total
  real, external :: elsewhere
  do i = 1, n ! yes threads
    a(i) = b(i) * 2
  end do
  do i = 2, n ! no dependence
    a(i) = a(i-1) + b(i)
  end do
  do i = 1, n ! no unknown-subscript
    a(i) = a(at(i))
  end do
  total = 0
  do i = 1, n ! no reduction
    total = total + a(i)
  end do
  !$heddle reassociate
  do i = 1, n ! yes threads
    total = total + a(i)
  end do
  !$heddle serial
  do i = 1, n ! no pragma-serial
    a(i) = total
  end do
  do i = 1, n ! no carried-scalar
    a(i) = counted(b(i))
  end do
  do i = 1, n ! no call
    a(i) = elsewhere(b(i))
  end do
  do i = 1, n ! no call
    print *, a(i)
  end do
  do i = 1, n ! no early-exit
    if (a(i) < 0) exit
    strided(i) = a(i)
  end do
  do i = 1, n ! yes inexact
    a(i) = b(i)**at(i)
  end do
  do i = 1, n ! yes hidden-static
    a(i) = scaled(b(i))
  end do
end subroutine
