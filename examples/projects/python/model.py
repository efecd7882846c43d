"""Run this with the build directory on PYTHONPATH."""

import numpy as np
import stencils

i, j, _ = np.mgrid[-1:9, -1:7, 0:2]
t = np.asfortranarray(i * i + j, dtype=np.float64)
smoothed = np.empty((8, 6, 2), order="F")
stencils.smooth((8, 6, 2), smoothed, t, 0.125, lower=(-1, -1, 0))
print(f"{smoothed[3, 2, 1]:.2f}")
