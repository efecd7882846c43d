"""Writes the C++ that GT4Py generates for its gt:cpu_ifirst back end, as DIR/NAME.cpp.

It is called from C++, which spares GT4Py the cost of a call from Python. Each kernel comes with and
without the inlining of stages, and the quicker one is timed.

Usage: REAL=float|double build.py DIR
"""

import sys
from collections.abc import Callable
from pathlib import Path

import dynamics
import stencils
from gt4py.cartesian.backend.gtcpp_backend import GTExtGenerator
from gt4py.cartesian.gtc.passes.oir_optimizations.horizontal_execution_merging import (
    OnTheFlyMerging,
)
from gt4py.cartesian.gtc.passes.oir_pipeline import DefaultPipeline
from gt4py.cartesian.stencil_builder import StencilBuilder

KERNELS = ["hdiffsa", "fvtp2d", "fastwavesuv", "hadvuv5th", "nh_p_grad", "vadv", "heat"]
SKIPPED_PASSES = {"inlined": [], "stored": [OnTheFlyMerging]}


def generate(stencil: Callable[..., None], version: str, prefix: str = "") -> str:
    name = stencil.__name__
    builder = StencilBuilder(stencil, backend="gt:cpu_ifirst")
    builder.with_options(
        name=prefix + version,
        module=name,
        literal_float_precision=stencils.BITS,
        format_source=False,
        backend_opts={"oir_pipeline": DefaultPipeline(skip=SKIPPED_PASSES[version])},
    )
    return str(GTExtGenerator(name, name, builder.backend)()["computation"]["computation.hpp"])


def model() -> str:
    text = "#include <peers/gt4py/call.hpp>\n"
    for kernel in dynamics.KERNELS:
        name = kernel.__name__
        text += "".join(generate(kernel, version, f"{name}_") for version in SKIPPED_PASSES)
        versions = ", ".join(f"{name}_{version}(peer::sizes(box))" for version in SKIPPED_PASSES)
        text += (
            f"\nvoid {name}(halogen::Box box, auto... arguments) {{\n"
            f"  peer::call_fastest({versions}, box, arguments...);\n}}\n"
        )
    return text + "#include <peers/gt4py/dynamics.hpp>\n"


def main() -> None:
    directory = Path(sys.argv[1])
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "dynamics.cpp").write_text(model())
    for name in KERNELS:
        call = "step_heat" if name == "heat" else "call_fastest"
        versions = ", ".join(f"{version}(peer::sizes(domain))" for version in SKIPPED_PASSES)
        (directory / f"{name}.cpp").write_text(
            "#include <peers/gt4py/call.hpp>\n"
            + "".join(generate(getattr(stencils, name), version) for version in SKIPPED_PASSES)
            + f"\nvoid {name}(halogen::Box domain, auto... fields) {{\n"
            f"  peer::{call}({versions}, domain, fields...);\n}}\n"
        )


if __name__ == "__main__":
    main()
