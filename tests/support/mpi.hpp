#pragma once

#include "tests/support/sandbox.hpp"

namespace halogen::test {

/// Through shared memory alone, on any number of cores. It ends a hang.
inline Command mpirun(int ranks) {
  return split_words(
             "env OMP_NUM_THREADS=1 timeout -k 5 120 mpirun --allow-run-as-root --oversubscribe "
             "--mca odls_base_sigkill_timeout 0 --mca pml ob1 --mca btl self,vader --mca "
             "mpi_yield_when_idle 1 -n") +
         Command{std::to_string(ranks)};
}

}  // namespace halogen::test
