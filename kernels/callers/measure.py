"""Prints what a call of hdiffsa costs from Fortran and Python, against C++ in the same process."""

import ctypes
import subprocess
import time
from pathlib import Path

import numpy as np
import stencils

ROUNDS = 401


def from_fortran(size: int, calls: int) -> np.ndarray:
    program = Path(stencils.__file__).with_name("from_fortran")
    output = subprocess.check_output([program], input=f"{size} {calls} {ROUNDS}\n", text=True)
    return np.loadtxt(output.splitlines())


def from_python(size: int, calls: int) -> np.ndarray:
    from_cpp = ctypes.CDLL(stencils.__file__).seconds_from_cpp
    from_cpp.restype = ctypes.c_double
    out, phi, mask = (np.random.rand(size, size + 8, size + 8).T for _ in range(3))
    weights = np.random.rand(size + 8)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (out, phi, mask, weights)]
    rounds = []
    for _ in range(ROUNDS):
        cpp = from_cpp(size, calls, *pointers)
        start = time.perf_counter()
        for _ in range(calls):
            stencils.hdiffsa((size,) * 3, out, phi, mask, weights, weights, lower=(-4, -4, 0))
        rounds.append((cpp, time.perf_counter() - start))
    return np.array(rounds)


print("| caller | domain | from C++ | added | ratio |\n|---|---|---|---|---|")
for name, measure in [("Fortran", from_fortran), ("Python", from_python)]:
    for size, calls in [(2, 1000), (64, 10)]:
        cpp, own = (measure(size, calls) * 1e6 / calls).T
        print(
            f"| {name} | {size}³ | {np.median(cpp):.2f} µs | {np.median(own - cpp):.2f} µs "
            f"| {np.median(own / cpp):.3f} |"
        )
