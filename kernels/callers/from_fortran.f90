! Reads the size, the calls in a round and the rounds. Prints the seconds from C++ and from here.
program from_fortran
  use, intrinsic :: iso_c_binding
  use hdiffsa_halogen
  implicit none
  interface
    real(c_double) function seconds_from_cpp(size, calls, out, phi, mask, weights) bind(c)
      import
      integer(c_int), value :: size, calls
      real(c_double) :: out(*), phi(*), mask(*), weights(*)
    end function
  end interface
  real(c_double), allocatable :: out(:, :, :), phi(:, :, :), mask(:, :, :), weights(:)
  real(c_double), allocatable :: seconds(:, :)
  integer(c_long) :: start, finish, rate
  integer :: n, calls, rounds, round, repeat

  read *, n, calls, rounds
  allocate (out(-3:n + 4, -3:n + 4, n), weights(-3:n + 4), seconds(2, rounds))
  allocate (phi, mask, mold=out)
  call random_number(phi)
  call random_number(mask)
  call random_number(weights)
  do round = 1, rounds
    seconds(1, round) = seconds_from_cpp(n, calls, out, phi, mask, weights)
    call system_clock(start, rate)
    do repeat = 1, calls
      call hdiffsa([0, n - 1, 0, n - 1, 0, n - 1], out, phi, mask, weights, weights, lower=[-4, -4, 0])
    end do
    call system_clock(finish)
    seconds(2, round) = real(finish - start, c_double) / rate
  end do
  print '(2es16.8)', seconds
end program
