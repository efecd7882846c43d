"""Compiles the Halide kernels, each under several schedules, into DIR/NAME.cpp and DIR/NAME.a.

Usage: REAL=float|double build.py DIR
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import algorithms
import halide as hl
from algorithms import Kernel, i, j, k

Schedule = Callable[[Kernel], None]

TARGET = hl.Target("host-no_asserts-no_bounds_query")
strip, task, piece = hl.Var("strip"), hl.Var("task"), hl.Var("piece")


def lanes(kernel: Kernel) -> int:
    return int(TARGET.natural_vector_size(kernel.real))


def prefetch_rows(kernel: Kernel) -> None:
    for field in kernel.inputs:
        if field.dimensions() == 3:
            # By keyword, or the field would be taken for a Func.
            strategy = hl.PrefetchBoundStrategy.NonFaulting
            kernel.out.prefetch(image=field, at=i, **{"from": j}, offset=1, strategy=strategy)


def keep(kernel: Kernel, names: str, stored_at: hl.Var, computed_at: hl.Var) -> None:
    for name in names.split():
        stage = kernel.stages[name].store_at(kernel.out, stored_at)
        stage.compute_at(kernel.out, computed_at).store_in(hl.MemoryType.Stack)
        stage.vectorize(i, lanes(kernel), hl.TailStrategy.ShiftInwards)
        stage.align_storage(i, lanes(kernel))


def planes(kept: str = "", prefetch: bool = False) -> Schedule:
    """Threads take planes, and the kept stages slide along j."""

    def apply(kernel: Kernel) -> None:
        kernel.out.vectorize(i, lanes(kernel)).parallel(k)
        keep(kernel, kept, k, j)
        if prefetch:
            prefetch_rows(kernel)

    return apply


def strips(rows: int, kept: str = "", sliding: hl.Var | None = None) -> Schedule:
    """Threads take strips of rows through all levels. Kept stages slide along `sliding`."""

    def apply(kernel: Kernel) -> None:
        kernel.out.split(j, strip, j, rows, hl.TailStrategy.GuardWithIf)
        kernel.out.reorder(i, j, k, strip).vectorize(i, lanes(kernel)).parallel(strip)
        if sliding is not None:
            keep(kernel, kept, strip if sliding.same_as(k) else k, sliding)

    return apply


def tiles(rows: int, kept: str) -> Schedule:
    """The kept stages are computed whole for each strip of each plane."""

    def apply(kernel: Kernel) -> None:
        kernel.out.split(j, strip, j, rows, hl.TailStrategy.GuardWithIf).fuse(strip, k, task)
        kernel.out.vectorize(i, lanes(kernel)).parallel(task)
        keep(kernel, kept, task, task)

    return apply


def columns(width: int | None) -> Schedule:
    """Both sweeps run over `width` columns of a row at a time, or over the whole row."""

    def apply(kernel: Kernel) -> None:
        kernel.out.reorder(i, k, j).parallel(j)
        if width:
            kernel.out.split(i, piece, i, width).reorder(i, k, piece)
        kernel.out.vectorize(i, lanes(kernel))
        solved = kernel.stages["solved"].compute_at(kernel.out, piece if width else j)
        solved.reorder_storage(i, k, j).align_storage(i, lanes(kernel))
        solved.store_in(hl.MemoryType.Stack)
        for number in range(solved.num_update_definitions()):
            update = solved.update(number).reorder(i, *solved.rvars(number), j)
            update.vectorize(i, lanes(kernel), hl.TailStrategy.GuardWithIf)

    return apply


def automatic(kernel: Kernel) -> None:
    sizes = (256, 256, 64)
    for field in kernel.inputs:
        field.set_estimates([(-4, size + 8) for size in sizes[: field.dimensions()]])
    kernel.out.set_estimates([(0, size) for size in sizes])
    options = hl.AutoschedulerParams("Mullapudi2016", {"last_level_cache_size": str(1 << 20)})
    hl.Pipeline(kernel.out).apply_autoscheduler(TARGET, options)


SWEEPS = "fy2 fx2 q_i q_j"
EDGES = SWEEPS + " edge_fy2 edge_fx2 edge_fx1 edge_fy1"
INLINED = [planes(), planes(prefetch=True)]
SCHEDULES: dict[str, list[Schedule]] = {
    "hdiffsa": [*INLINED, planes("lap"), planes("lap", True), tiles(16, "lap"), automatic],
    "fvtp2d": [
        planes(SWEEPS),
        planes(SWEEPS, True),
        planes(SWEEPS + " edge_fy2 edge_fy1"),
        planes(EDGES),
        planes(EDGES, True),
        tiles(32, SWEEPS),
        automatic,
    ],
    "fastwavesuv": [*INLINED, strips(16), strips(32), strips(32, "dpp", j), automatic],
    "hadvuv5th": [*INLINED, strips(32), automatic],
    "nh_p_grad": [*INLINED, strips(16), strips(32), strips(32, "wk", j), automatic],
    "vadv": [columns(None), columns(32), columns(64)],
    "heat": [*INLINED, strips(16), strips(32), strips(64), automatic],
}
THREE_STEPS = [*(strips(rows, "step1 step2", k) for rows in (16, 32, 64)), automatic]


def compile_all(
    name: str, define: Callable[[Kernel], None], schedules: Sequence[Schedule], objects: Path
) -> tuple[str, str]:
    """Returns the pipelines' declarations, and their list, in C++."""
    symbols = [f"{name}_{number}" for number in range(len(schedules))]
    for symbol, schedule in zip(symbols, schedules, strict=True):
        kernel = Kernel(hl.Float(32 if os.environ["REAL"] == "float" else 64))
        define(kernel)
        schedule(kernel)
        # The autoscheduler's tiles may be larger than a domain, which only the checks find out.
        target = hl.Target("host-no_bounds_query") if schedule is automatic else TARGET
        kernel.out.compile_to_object(str(objects / f"{symbol}.o"), kernel.inputs, symbol, target)
    declarations = "".join(f'extern "C" int {symbol}_argv(void**);\n' for symbol in symbols)
    return declarations, "{" + ", ".join(f"{symbol}_argv" for symbol in symbols) + "}"


def build(name: str, directory: Path, objects: Path) -> None:
    declarations, pipelines = compile_all(name, getattr(algorithms, name), SCHEDULES[name], objects)
    call = f"call_fastest({pipelines}"
    if name == "heat":
        more, triples = compile_all(
            "heat3", partial(algorithms.heat, steps=3), THREE_STEPS, objects
        )
        declarations += more
        call = f"step_heat({pipelines}, {triples}"
    archive = directory / f"{name}.a"
    archive.unlink(missing_ok=True)
    subprocess.run(["ar", "rcs", archive, *objects.iterdir()], check=True)
    (directory / f"{name}.cpp").write_text(
        f"#include <peers/halide/call.hpp>\n{declarations}"
        f"void {name}(halogen::Box domain, auto... fields) {{\n"
        f"  peer::{call}, domain, fields...);\n}}\n"
    )


def main() -> None:
    hl.load_plugin(str(next(Path(hl.install_dir()).glob("lib*/libautoschedule_mullapudi2016.so"))))
    directory = Path(sys.argv[1])
    directory.mkdir(parents=True, exist_ok=True)
    for name in SCHEDULES:
        with tempfile.TemporaryDirectory() as objects:
            build(name, directory, Path(objects))


if __name__ == "__main__":
    main()
