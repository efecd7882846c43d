"""The kernels in Halide. Each defines `out`, with one value for each output of the C++ function."""

from collections.abc import Callable

import halide as hl

i, j, k = hl.Var("i"), hl.Var("j"), hl.Var("k")


class Kernel:
    """Collects the inputs and the named stages of one pipeline."""

    def __init__(self, real: hl.Type) -> None:
        self.real = real
        self.inputs: list[hl.ImageParam] = []
        self.stages: dict[str, hl.Func] = {}
        self.out = hl.Func("out")

    def fields(self, names: str, rank: int = 3) -> list[hl.ImageParam]:
        added = [hl.ImageParam(self.real, rank, name) for name in names.split()]
        self.inputs += added
        return added

    def stage(self, name: str, value: hl.Expr) -> hl.Func:
        function = self.stages[name] = hl.Func(name)
        function[i, j, k] = value
        return function

    def constant(self, value: float) -> hl.Expr:
        return hl.cast(self.real, hl.f64(value))

    def last(self, axis: int) -> hl.Expr:
        """Of the domain, which starts at 0. The first input's halo is as wide on each side."""
        bounds = self.inputs[0].dim(axis)
        return bounds.max() + bounds.min()


def hdiffsa(kernel: Kernel) -> None:
    phi, mask = kernel.fields("phi mask")
    crlato, crlatu = kernel.fields("crlato crlatu", 1)
    here = phi[i, j, k]
    lap = kernel.stage(
        "lap",
        phi[i - 1, j, k]
        + phi[i + 1, j, k]
        - 2 * here
        + crlato[j] * (phi[i, j + 1, k] - here)
        + crlatu[j] * (phi[i, j - 1, k] - here),
    )

    def limited(name: str, flux: hl.Expr, gradient: hl.Expr) -> hl.Func:
        return kernel.stage(name, hl.select(flux * gradient > 0, 0, flux))

    flux_i = limited("flux_i", lap[i + 1, j, k] - lap[i, j, k], phi[i + 1, j, k] - here)
    flux_j = limited(
        "flux_j", crlato[j] * (lap[i, j + 1, k] - lap[i, j, k]), phi[i, j + 1, k] - here
    )
    kernel.out[i, j, k] = here + mask[i, j, k] * (
        (flux_i[i - 1, j, k] - flux_i[i, j, k]) + (flux_j[i, j - 1, k] - flux_j[i, j, k])
    )


def fvtp2d(kernel: Kernel) -> None:
    q, crx, cry, ra_x, ra_y, xfx, yfx, area = kernel.fields("q crx cry ra_x ra_y xfx yfx area")

    def sweep(name: str, source: hl.Func, courant: hl.Func, di: int, dj: int) -> hl.Func:
        def at(function: hl.Func, n: int) -> hl.Expr:
            return hl.cast(kernel.real, function[i + n * di, j + n * dj, k])

        edge = kernel.stage(
            f"edge_{name}",
            kernel.constant(7 / 12) * (at(source, -1) + at(source, 0))
            + kernel.constant(1 / 12) * (at(source, -2) + at(source, 1)),
        )
        bl = [at(edge, n) - at(source, n) for n in (-1, 0)]
        br = [at(edge, n + 1) - at(source, n) for n in (-1, 0)]
        smooth = (bl[0] * br[0] < 0) | (bl[1] * br[1] < 0)
        c = courant[i, j, k]
        correction = hl.select(
            c > 0, (1 - c) * (br[0] - c * (bl[0] + br[0])), (1 + c) * (bl[1] + c * (bl[1] + br[1]))
        )
        upstream = hl.select(c > 0, at(source, -1), at(source, 0))
        return kernel.stage(name, upstream + hl.select(smooth, correction, 0))

    def advance(
        name: str, carried: hl.Func, swept: hl.Func, new_area: hl.Func, di: int, dj: int
    ) -> hl.Func:
        leaving = swept[i + di, j + dj, k] * carried[i + di, j + dj, k]
        gain = swept[i, j, k] * carried[i, j, k] - leaving
        return kernel.stage(name, (q[i, j, k] * area[i, j, k] + gain) / new_area[i, j, k])

    fy2, fx2 = sweep("fy2", q, cry, 0, 1), sweep("fx2", q, crx, 1, 0)
    q_i, q_j = advance("q_i", fy2, yfx, ra_y, 0, 1), advance("q_j", fx2, xfx, ra_x, 1, 0)
    fx1, fy1 = sweep("fx1", q_i, crx, 1, 0), sweep("fy1", q_j, cry, 0, 1)
    kernel.out[i, j, k] = (
        q_i[i, j, k],
        q_j[i, j, k],
        xfx[i, j, k] * ((fx1[i, j, k] + fx2[i, j, k]) * 0.5),
        fx2[i, j, k],
        yfx[i, j, k] * ((fy1[i, j, k] + fy2[i, j, k]) * 0.5),
        fy2[i, j, k],
    )


def fastwavesuv(kernel: Kernel) -> None:
    u, u_tens, v, v_tens, wgtfac, pp, hhl, rho = kernel.fields(
        "u u_tens v v_tens wgtfac pp hhl rho"
    )
    (fx,) = kernel.fields("fx", 1)
    weight = wgtfac[i, j, k]
    pp_half = kernel.stage("pp_half", weight * pp[i, j, k] + (1 - weight) * pp[i, j, k - 1])
    dpp = kernel.stage("dpp", pp_half[i, j, k + 1] - pp_half[i, j, k])

    def step(wind: hl.Func, tendency: hl.Func, scale: hl.Expr, i2: hl.Expr, j2: hl.Expr) -> hl.Expr:
        slope = ((hhl[i, j, k + 1] + hhl[i, j, k]) - (hhl[i2, j2, k + 1] + hhl[i2, j2, k])) / (
            (hhl[i, j, k + 1] - hhl[i, j, k]) + (hhl[i2, j2, k + 1] - hhl[i2, j2, k])
        )
        gradient = pp[i2, j2, k] - pp[i, j, k] + 0.5 * (dpp[i2, j2, k] + dpp[i, j, k]) * slope
        return wind[i, j, k] + 10 * (
            tendency[i, j, k] - gradient * (2 * scale / (rho[i2, j2, k] + rho[i, j, k]))
        )

    kernel.out[i, j, k] = (
        step(u, u_tens, fx[j], i + 1, j),
        step(v, v_tens, kernel.constant(1 / 2048), i, j + 1),
    )


def hadvuv5th(kernel: Kernel) -> None:
    u, v = kernel.fields("u v")
    acrlat0, acrlat1, tgrlatda0, tgrlatda1 = kernel.fields("acrlat0 acrlat1 tgrlatda0 tgrlatda1", 1)
    third, inv_r = kernel.constant(1 / 3), kernel.constant(1 / 6371229)
    weights = {-3: 1 / 30, -2: -1 / 4, -1: 1, 0: -1 / 3, 1: -1 / 2, 2: 1 / 20}

    def upwind(rate: hl.Expr, q: Callable[[int], hl.Expr]) -> hl.Expr:
        def side(sign: int) -> hl.Expr:
            terms = [kernel.constant(weight) * q(sign * n) for n, weight in weights.items()]
            return sum(terms[1:], terms[0])

        return rate * hl.select(rate > 0, side(1), -side(-1))

    def advect(q: hl.Func, rate_i: hl.Expr, speed_j: hl.Expr) -> hl.Expr:
        along_i = upwind(rate_i, lambda n: q[i + n, j, k])
        along_j = upwind(speed_j * inv_r, lambda n: q[i, j + n, k])
        return along_i * kernel.constant(1 / 2048) + along_j * kernel.constant(3 / 4096)

    u_at_u = (u[i - 1, j, k] + u[i, j, k] + u[i + 1, j, k]) * third
    v_at_u = (v[i, j - 1, k] + v[i, j, k] + (v[i + 1, j - 1, k] + v[i + 1, j, k])) * 0.25
    u_at_v = (u[i - 1, j, k] + u[i - 1, j + 1, k] + (u[i, j, k] + u[i, j + 1, k])) * 0.25
    v_at_v = (v[i, j - 1, k] + v[i, j, k] + v[i, j + 1, k]) * third
    kernel.out[i, j, k] = (
        advect(u, u_at_u * acrlat0[j], v_at_u) + u[i, j, k] * v_at_u * tgrlatda0[j],
        advect(v, u_at_v * acrlat1[j], v_at_v) - u_at_v * u_at_v * tgrlatda1[j],
    )


def nh_p_grad(kernel: Kernel) -> None:
    u, v, rdx, rdy, gz, pp, pk3, delp = kernel.fields("u v rdx rdy gz pp pk3 delp")
    dt = kernel.constant(0.1)
    wk = kernel.stage("wk", pk3[i, j, k + 1] - pk3[i, j, k])

    def step(wind: hl.Func, scale: hl.Func, i2: hl.Expr, j2: hl.Expr) -> hl.Expr:
        def force(p: hl.Func, mass: hl.Func) -> hl.Expr:
            rising = (gz[i, j, k + 1] - gz[i2, j2, k]) * (p[i2, j2, k + 1] - p[i, j, k])
            falling = (gz[i, j, k] - gz[i2, j2, k + 1]) * (p[i, j, k + 1] - p[i2, j2, k])
            return dt / (mass[i, j, k] + mass[i2, j2, k]) * (rising + falling)

        return (wind[i, j, k] + force(pk3, wk) + force(pp, delp)) * scale[i, j, k]

    kernel.out[i, j, k] = (step(u, rdx, i + 1, j), step(v, rdy, i, j + 1))


def vadv(kernel: Kernel) -> None:
    u_tens_stage, u_stage, wcon, u_pos, u_tens = kernel.fields(
        "u_tens_stage u_stage wcon u_pos u_tens"
    )
    rate = kernel.constant(3 / 20)
    # Both sweeps update one array in place: (c, d), and then (c, x).
    solved = kernel.stages["solved"] = hl.Func("solved")
    solved[i, j, k] = (hl.undef(kernel.real), hl.undef(kernel.real))
    bottom = kernel.last(2)

    def eliminate(level: hl.Expr, has_above: bool, has_below: bool) -> None:
        diagonal, upper = rate, kernel.constant(0)
        right = rate * u_pos[i, j, level] + u_tens[i, j, level] + u_tens_stage[i, j, level]
        if has_below:
            upper = 0.125 * (wcon[i + 1, j, level + 1] + wcon[i, j, level + 1])
            diagonal = diagonal - upper
            right -= upper * (u_stage[i, j, level + 1] - u_stage[i, j, level])
        if has_above:
            lower = -0.125 * (wcon[i + 1, j, level] + wcon[i, j, level])
            above = solved[i, j, level - 1]
            diagonal = diagonal - lower - above[0] * lower
            right -= lower * (u_stage[i, j, level - 1] - u_stage[i, j, level] + above[1])
        inverse = 1 / diagonal
        solved[i, j, level] = (upper * inverse, right * inverse)

    eliminate(hl.Expr(0), has_above=False, has_below=True)
    eliminate(hl.RDom([(1, bottom - 1)]).x, has_above=True, has_below=True)
    eliminate(bottom, has_above=True, has_below=False)
    level = bottom - 1 - hl.RDom([(0, bottom)]).x
    here = solved[i, j, level]
    solved[i, j, level] = (hl.undef(kernel.real), here[1] - here[0] * solved[i, j, level + 1][1])
    kernel.out[i, j, k] = rate * (solved[i, j, k][1] - u_pos[i, j, k])


def heat(kernel: Kernel, steps: int = 1) -> None:
    arrays = kernel.fields("t next")
    r = kernel.constant(0.1)

    def advanced(t: hl.Func) -> hl.Expr:
        around = (t[i - 1, j, k] + t[i + 1, j, k]) + (t[i, j - 1, k] + t[i, j + 1, k])
        return (1 - 6 * r) * t[i, j, k] + r * (around + (t[i, j, k - 1] + t[i, j, k + 1]))

    inside = hl.Expr(True)
    for axis, index in enumerate((i, j, k)):
        inside &= (index >= 0) & (index <= kernel.last(axis))
    state = arrays[0]
    for step in range(1, steps):
        boundary = arrays[step % 2][i, j, k]
        state = kernel.stage(f"step{step}", hl.select(inside, hl.likely(advanced(state)), boundary))
    kernel.out[i, j, k] = advanced(state)
