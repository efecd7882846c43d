"""The kernels of the warm-bubble model in GTScript. dynamics.hpp calls them in turn."""

from collections.abc import Callable
from typing import TypeAlias

from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import BACKWARD, FORWARD, PARALLEL, K, computation, interval
from stencils import REAL, Field

Profile: TypeAlias = gtscript.Field[K, REAL]
Number: TypeAlias = REAL  # type: ignore[valid-type]


def diagnose(
    u: Field,
    v: Field,
    w: Field,
    theta: Field,
    pressure: Field,
    rho: Field,
    heat: Field,
    rho_u: Field,
    rho_v: Field,
    rho_w: Field,
    rest: Profile,
    stiffness: Profile,
) -> None:
    with computation(PARALLEL), interval(...):
        whole = rest + rho
        u[0, 0, 0] = 2.0 * rho_u / (rest + rho[-1, 0, 0] + whole)
        v[0, 0, 0] = 2.0 * rho_v / (rest + rho[0, -1, 0] + whole)
        w[0, 0, 0] = 2.0 * rho_w / (rest[-1] + rho[0, 0, -1] + whole)
        theta[0, 0, 0] = (300.0 * rest + heat) / whole
        x = heat * (1.0 / (300.0 * rest))
        pressure[0, 0, 0] = stiffness * heat * (1.0 + x * (0.2 + x * (-0.04 + x * 0.016)))


@gtscript.function
def upwind(flow: Field, m2: Field, m1: Field, p0: Field, p1: Field) -> Field:
    near = m1 if flow > 0.0 else p0
    behind = near - (m2 if flow > 0.0 else p1)
    ahead = (p0 if flow > 0.0 else m1) - near
    smooth = 1.0 / 6.0 * behind + 1.0 / 3.0 * ahead
    return near + min(max(smooth, min(max(behind, ahead), 0.0)), max(min(behind, ahead), 0.0))


@gtscript.function
def east(flow: Field, q: Field) -> Field:
    return flow * upwind(flow, q[-2, 0, 0], q[-1, 0, 0], q, q[1, 0, 0])


@gtscript.function
def north(flow: Field, q: Field) -> Field:
    return flow * upwind(flow, q[0, -2, 0], q[0, -1, 0], q, q[0, 1, 0])


@gtscript.function
def inflow(
    q: Field, across: Field, along: Field, up: Field, up_above: Field, rdx: Number, rdz: Number
) -> Field:
    """GT4Py cannot read a temporary on another level here, so the upper flux has its own flow."""
    fx = east(across, q)
    fy = north(along, q)
    below = up * upwind(up, q[0, 0, -2], q[0, 0, -1], q, q[0, 0, 1])
    above = up_above * upwind(up_above, q[0, 0, -1], q, q[0, 0, 1], q[0, 0, 2])
    return ((fx - fx[1, 0, 0]) + (fy - fy[0, 1, 0])) * rdx + (below - above) * rdz


def advect_u(out: Field, q: Field, u: Field, v: Field, w: Field, rdx: Number, rdz: Number) -> None:
    with computation(PARALLEL), interval(...):
        across = 0.5 * (u + u[-1, 0, 0])
        along = 0.5 * (v + v[-1, 0, 0])
        up = 0.5 * (w + w[-1, 0, 0])
        up_above = 0.5 * (w[0, 0, 1] + w[-1, 0, 1])
        out[0, 0, 0] = inflow(q, across, along, up, up_above, rdx, rdz)


def advect_v(out: Field, q: Field, u: Field, v: Field, w: Field, rdx: Number, rdz: Number) -> None:
    with computation(PARALLEL), interval(...):
        across = 0.5 * (u + u[0, -1, 0])
        along = 0.5 * (v + v[0, -1, 0])
        up = 0.5 * (w + w[0, -1, 0])
        up_above = 0.5 * (w[0, 0, 1] + w[0, -1, 1])
        out[0, 0, 0] = inflow(q, across, along, up, up_above, rdx, rdz)


def advect_w(out: Field, q: Field, u: Field, v: Field, w: Field, rdx: Number, rdz: Number) -> None:
    with computation(PARALLEL), interval(...):
        across = 0.5 * (u + u[0, 0, -1])
        along = 0.5 * (v + v[0, 0, -1])
        up = 0.5 * (w + w[0, 0, -1])
        up_above = 0.5 * (w[0, 0, 1] + w)
        out[0, 0, 0] = inflow(q, across, along, up, up_above, rdx, rdz)


def advect_heat(
    out: Field, on_levels: Field, q: Field, u: Field, v: Field, w: Field, rdx: Number
) -> None:
    with computation(PARALLEL), interval(...):
        fx = east(u, q)
        fy = north(v, q)
        out[0, 0, 0] = ((fx - fx[1, 0, 0]) + (fy - fy[0, 1, 0])) * rdx
        on_levels[0, 0, 0] = upwind(w, q[0, 0, -2], q[0, 0, -1], q, q[0, 0, 1])


def diffuse(out: Field, q: Field, across: Number, along: Number) -> None:
    with computation(PARALLEL), interval(...):
        around = (q[-1, 0, 0] + q[1, 0, 0]) + (q[0, -1, 0] + q[0, 1, 0])
        out[0, 0, 0] += across * (around - 4.0 * q) + along * (q[0, 0, -1] + q[0, 0, 1] - 2.0 * q)


def push(
    on_u: Field,
    on_v: Field,
    on_w: Field,
    p: Field,
    heat: Field,
    stiffness: Profile,
    rdx: Number,
    rdz: Number,
) -> None:
    with computation(PARALLEL), interval(...):
        on_u[0, 0, 0] -= (p - p[-1, 0, 0]) * rdx
        on_v[0, 0, 0] -= (p - p[0, -1, 0]) * rdx
        below = p[0, 0, -1] - stiffness[-1] * heat[0, 0, -1]
        on_w[0, 0, 0] -= (p - stiffness * heat - below) * rdz


def add(out: Field, old: Field, tendency: Field, dt: Number) -> None:
    with computation(PARALLEL), interval(...):
        out[0, 0, 0] = old + dt * tendency


def add_to(out: Field, tendency: Field, dt: Number) -> None:
    with computation(PARALLEL), interval(...):
        out[0, 0, 0] += dt * tendency


def converge(out: Field, old: Field, u: Field, v: Field, rate: Number) -> None:
    with computation(PARALLEL), interval(...):
        out[0, 0, 0] = old - rate * ((u[1, 0, 0] - u) + (v[0, 1, 0] - v))


def guess_centred(
    rho: Field,
    heat: Field,
    w: Field,
    old_rho: Field,
    old_heat: Field,
    old_w: Field,
    u: Field,
    v: Field,
    on_heat: Field,
    on_w: Field,
    on_levels: Field,
    stiffness: Profile,
    dt: Number,
    rate: Number,
    r: Number,
    weight: Number,
) -> None:
    with computation(PARALLEL), interval(...):
        outflow = (u[1, 0, 0] - u) + (v[0, 1, 0] - v)
        rho[0, 0, 0] = old_rho - rate * outflow - r * (old_w[0, 0, 1] - old_w)
        lifted = on_levels[0, 0, 1] * old_w[0, 0, 1] - on_levels * old_w
        heat[0, 0, 0] = old_heat + dt * on_heat - r * lifted
        gradient = stiffness * old_heat - stiffness[-1] * old_heat[0, 0, -1]
        w[0, 0, 0] = old_w + dt * on_w - r * gradient - weight * (old_rho + old_rho[0, 0, -1])


def solve_columns(
    rho: Field,
    heat: Field,
    w: Field,
    rho_guess: Field,
    heat_guess: Field,
    w_guess: Field,
    on_levels: Field,
    stiffness: Profile,
    r: Number,
    weight: Number,
) -> None:
    with computation(FORWARD):
        with interval(0, 1):
            c = 0.0
            d = 0.0
        with interval(1, None):
            below = r * stiffness[-1]
            above = r * stiffness
            lower = r * weight - r * below * on_levels[0, 0, -1]
            middle = 1.0 + r * (below + above) * on_levels
            upper = -r * weight - r * above * on_levels[0, 0, 1]
            right = w_guess - (above * heat_guess - below * heat_guess[0, 0, -1])
            inverse = 1.0 / (middle - lower * c[0, 0, -1])  # type: ignore[index]
            c = upper * inverse
            d = (right - weight * (rho_guess + rho_guess[0, 0, -1]) - lower * d[0, 0, -1]) * inverse  # type: ignore[index]
    with computation(BACKWARD):
        with interval(-1, None):
            w[0, 0, 0] = d
            rho[0, 0, 0] = rho_guess + r * w
            heat[0, 0, 0] = heat_guess + r * on_levels * w
        with interval(0, -1):
            w[0, 0, 0] = d - c * w[0, 0, 1]
            rho[0, 0, 0] = rho_guess - r * (w[0, 0, 1] - w)
            heat[0, 0, 0] = heat_guess - r * (on_levels[0, 0, 1] * w[0, 0, 1] - on_levels * w)


KERNELS: list[Callable[..., None]] = [
    diagnose,
    advect_u,
    advect_v,
    advect_w,
    advect_heat,
    diffuse,
    push,
    add,
    add_to,
    converge,
    guess_centred,
    solve_columns,
]
