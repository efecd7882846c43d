"""The kernels in GTScript, with the fields in the order of the C++ functions."""

import os
from typing import TypeAlias

import numpy as np
from gt4py.cartesian import gtscript
from gt4py.cartesian.gtscript import BACKWARD, FORWARD, PARALLEL, J, computation, interval

BITS = 32 if os.environ["REAL"] == "float" else 64
REAL = np.dtype(f"float{BITS}").type
Field: TypeAlias = gtscript.Field[REAL]
Latitudes: TypeAlias = gtscript.Field[J, REAL]


@gtscript.function
def limited(flux: Field, gradient: Field) -> Field:
    return 0.0 if flux * gradient > 0.0 else flux


def hdiffsa(phi_out: Field, phi: Field, mask: Field, crlato: Latitudes, crlatu: Latitudes) -> None:
    with computation(PARALLEL), interval(...):
        lap = (
            phi[-1, 0, 0]
            + phi[1, 0, 0]
            - 2.0 * phi
            + crlato * (phi[0, 1, 0] - phi)
            + crlatu * (phi[0, -1, 0] - phi)
        )
        raw_i = lap[1, 0, 0] - lap
        raw_j = crlato * (lap[0, 1, 0] - lap)
        flux_i = limited(raw_i, phi[1, 0, 0] - phi)
        flux_j = limited(raw_j, phi[0, 1, 0] - phi)
        phi_out[0, 0, 0] = phi + mask * ((flux_i[-1, 0, 0] - flux_i) + (flux_j[0, -1, 0] - flux_j))


@gtscript.function
def carried(c: Field, m3: Field, m2: Field, m1: Field, p0: Field, p1: Field, p2: Field) -> Field:
    """Through the face between the middle two of six cells."""
    before = 7.0 / 12.0 * (m2 + m1) + 1.0 / 12.0 * (m3 + p0)
    face = 7.0 / 12.0 * (m1 + p0) + 1.0 / 12.0 * (m2 + p1)
    after = 7.0 / 12.0 * (p0 + p1) + 1.0 / 12.0 * (m1 + p2)
    left = (1.0 - c) * (face - m1 - c * ((before - m1) + (face - m1)))
    right = (1.0 + c) * (face - p0 + c * ((face - p0) + (after - p0)))
    roughness = min((before - m1) * (face - m1), (face - p0) * (after - p0))
    correction = left if c > 0.0 else right
    return (m1 if c > 0.0 else p0) + (correction if roughness < 0.0 else 0.0)


@gtscript.function
def sweep_i(c: Field, q: Field) -> Field:
    return carried(c, q[-3, 0, 0], q[-2, 0, 0], q[-1, 0, 0], q, q[1, 0, 0], q[2, 0, 0])


@gtscript.function
def sweep_j(c: Field, q: Field) -> Field:
    return carried(c, q[0, -3, 0], q[0, -2, 0], q[0, -1, 0], q, q[0, 1, 0], q[0, 2, 0])


def fvtp2d(
    q_i: Field,
    q_j: Field,
    fx: Field,
    fx2: Field,
    fy: Field,
    fy2: Field,
    q: Field,
    crx: Field,
    cry: Field,
    ra_x: Field,
    ra_y: Field,
    xfx: Field,
    yfx: Field,
    area: Field,
) -> None:
    with computation(PARALLEL), interval(...):
        through_j = sweep_j(cry, q)
        through_i = sweep_i(crx, q)
        after_j = (q * area + (yfx * through_j - yfx[0, 1, 0] * through_j[0, 1, 0])) / ra_y
        after_i = (q * area + (xfx * through_i - xfx[1, 0, 0] * through_i[1, 0, 0])) / ra_x
        fx[0, 0, 0] = xfx * ((sweep_i(crx, after_j) + through_i) * 0.5)
        fy[0, 0, 0] = yfx * ((sweep_j(cry, after_i) + through_j) * 0.5)
        q_i[0, 0, 0] = after_j
        q_j[0, 0, 0] = after_i
        fx2[0, 0, 0] = through_i
        fy2[0, 0, 0] = through_j


@gtscript.function
def pressure_step(w: Field, pp: Field) -> Field:
    lower = w[0, 0, 1] * pp[0, 0, 1] + (1.0 - w[0, 0, 1]) * pp
    return lower - (w * pp + (1.0 - w) * pp[0, 0, -1])


@gtscript.function
def slope(z: Field, there: Field, there_below: Field) -> Field:
    return ((z[0, 0, 1] + z) - (there_below + there)) / ((z[0, 0, 1] - z) + (there_below - there))


def fastwavesuv(
    u_out: Field,
    v_out: Field,
    u: Field,
    u_tens: Field,
    v: Field,
    v_tens: Field,
    wgtfac: Field,
    pp: Field,
    hhl: Field,
    rho: Field,
    fx: Latitudes,
) -> None:
    with computation(PARALLEL), interval(...):
        dpp = pressure_step(wgtfac, pp)
        slope_i = slope(hhl, hhl[1, 0, 0], hhl[1, 0, 1])
        slope_j = slope(hhl, hhl[0, 1, 0], hhl[0, 1, 1])
        grad_i = pp[1, 0, 0] - pp + 0.5 * (dpp[1, 0, 0] + dpp) * slope_i
        grad_j = pp[0, 1, 0] - pp + 0.5 * (dpp[0, 1, 0] + dpp) * slope_j
        u_out[0, 0, 0] = u + 10.0 * (u_tens - grad_i * (2.0 * fx / (rho[1, 0, 0] + rho)))
        v_out[0, 0, 0] = v + 10.0 * (v_tens - grad_j * (2.0 / 2048.0 / (rho[0, 1, 0] + rho)))


@gtscript.function
def biased(m3: Field, m2: Field, m1: Field, q: Field, p1: Field, p2: Field) -> Field:
    return 1.0 / 30.0 * m3 - 0.25 * m2 + m1 - 1.0 / 3.0 * q - 0.5 * p1 + 0.05 * p2


@gtscript.function
def advect(q: Field, rate_i: Field, speed_j: Field) -> Field:
    east = biased(q[-3, 0, 0], q[-2, 0, 0], q[-1, 0, 0], q, q[1, 0, 0], q[2, 0, 0])
    west = biased(q[3, 0, 0], q[2, 0, 0], q[1, 0, 0], q, q[-1, 0, 0], q[-2, 0, 0])
    north = biased(q[0, -3, 0], q[0, -2, 0], q[0, -1, 0], q, q[0, 1, 0], q[0, 2, 0])
    south = biased(q[0, 3, 0], q[0, 2, 0], q[0, 1, 0], q, q[0, -1, 0], q[0, -2, 0])
    along_i = rate_i * (east if rate_i > 0.0 else -west)
    along_j = speed_j * (north if speed_j > 0.0 else -south)
    return along_i * (1.0 / 2048.0) + along_j * (3.0 / 4096.0 / 6371229.0)


def hadvuv5th(
    u_tend: Field,
    v_tend: Field,
    u: Field,
    v: Field,
    acrlat0: Latitudes,
    acrlat1: Latitudes,
    tgrlatda0: Latitudes,
    tgrlatda1: Latitudes,
) -> None:
    with computation(PARALLEL), interval(...):
        u_at_u = (u[-1, 0, 0] + u + u[1, 0, 0]) * (1.0 / 3.0)
        v_at_u = (v[0, -1, 0] + v + (v[1, -1, 0] + v[1, 0, 0])) * 0.25
        u_at_v = (u[-1, 0, 0] + u[-1, 1, 0] + (u + u[0, 1, 0])) * 0.25
        v_at_v = (v[0, -1, 0] + v + v[0, 1, 0]) * (1.0 / 3.0)
        new_u = advect(u, u_at_u * acrlat0, v_at_u) + u * v_at_u * tgrlatda0
        new_v = advect(v, u_at_v * acrlat1, v_at_v) - u_at_v * u_at_v * tgrlatda1
        u_tend[0, 0, 0] = new_u
        v_tend[0, 0, 0] = new_v


@gtscript.function
def cross_i(z: Field, p: Field) -> Field:
    rising = (z[0, 0, 1] - z[1, 0, 0]) * (p[1, 0, 1] - p)
    return rising + (z - z[1, 0, 1]) * (p[0, 0, 1] - p[1, 0, 0])


@gtscript.function
def cross_j(z: Field, p: Field) -> Field:
    rising = (z[0, 0, 1] - z[0, 1, 0]) * (p[0, 1, 1] - p)
    return rising + (z - z[0, 1, 1]) * (p[0, 0, 1] - p[0, 1, 0])


def nh_p_grad(
    u_out: Field,
    v_out: Field,
    u: Field,
    v: Field,
    rdx: Field,
    rdy: Field,
    gz: Field,
    pp: Field,
    pk3: Field,
    delp: Field,
) -> None:
    with computation(PARALLEL), interval(...):
        wk = pk3[0, 0, 1] - pk3
        du = 0.1 / (wk + wk[1, 0, 0]) * cross_i(gz, pk3)
        dv = 0.1 / (wk + wk[0, 1, 0]) * cross_j(gz, pk3)
        du_rest = 0.1 / (delp + delp[1, 0, 0]) * cross_i(gz, pp)
        dv_rest = 0.1 / (delp + delp[0, 1, 0]) * cross_j(gz, pp)
        u_out[0, 0, 0] = (u + du + du_rest) * rdx
        v_out[0, 0, 0] = (v + dv + dv_rest) * rdy


def vadv(
    u_tens_out: Field, u_tens_stage: Field, u_stage: Field, wcon: Field, u_pos: Field, u_tens: Field
) -> None:
    with computation(FORWARD):
        with interval(0, 1):
            upper = 0.125 * (wcon[1, 0, 1] + wcon[0, 0, 1])
            right = 0.15 * u_pos + u_tens + u_tens_stage - upper * (u_stage[0, 0, 1] - u_stage)
            inverse = 1.0 / (0.15 - upper)
            c = upper * inverse
            d = right * inverse
        with interval(1, -1):
            lower = -0.125 * (wcon[1, 0, 0] + wcon)
            upper = 0.125 * (wcon[1, 0, 1] + wcon[0, 0, 1])
            right = 0.15 * u_pos + u_tens + u_tens_stage - upper * (u_stage[0, 0, 1] - u_stage)
            inverse = 1.0 / (0.15 - lower - upper - c[0, 0, -1] * lower)
            c = upper * inverse
            d = (right - lower * (u_stage[0, 0, -1] - u_stage + d[0, 0, -1])) * inverse
        with interval(-1, None):
            lower = -0.125 * (wcon[1, 0, 0] + wcon)
            right = 0.15 * u_pos + u_tens + u_tens_stage
            inverse = 1.0 / (0.15 - lower - c[0, 0, -1] * lower)
            d = (right - lower * (u_stage[0, 0, -1] - u_stage + d[0, 0, -1])) * inverse
    with computation(BACKWARD):
        with interval(-1, None):
            u_tens_out[0, 0, 0] = 0.15 * (d - u_pos)
        with interval(0, -1):
            d = d - c * d[0, 0, 1]
            u_tens_out[0, 0, 0] = 0.15 * (d - u_pos)


def heat(out: Field, t: Field) -> None:
    """One step."""
    with computation(PARALLEL), interval(...):
        around = (t[-1, 0, 0] + t[1, 0, 0]) + (t[0, -1, 0] + t[0, 1, 0])
        out[0, 0, 0] = 0.4 * t + 0.1 * (around + (t[0, 0, -1] + t[0, 0, 1]))
