program model
  use, intrinsic :: iso_fortran_env, only: real64
  use smooth_halogen, only: smooth
  implicit none
  real(real64) :: t(0:9, 0:7, 2), smoothed(8, 6, 2)
  integer :: i, j

  do concurrent (i = 0:9, j = 0:7)
    t(i, j, :) = i * i + j
  end do
  call smooth([1, 8, 1, 6, 1, 2], smoothed, t, 0.125_real64, lower=lbound(t))
  print '(f0.2)', smoothed(3, 2, 1)
end program
