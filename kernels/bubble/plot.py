"""Draws a slice through the bubble at each record. It needs xarray, netCDF4 and matplotlib.

Usage: plot.py BUBBLE.nc OUT.png
"""

import sys

import matplotlib.pyplot as plt
import xarray


def main() -> None:
    data = xarray.open_dataset(sys.argv[1])
    excess = data.theta.isel(y=data.sizes["y"] // 2) - 300
    seconds = (data.time - data.time[0]).dt.seconds.values
    figure, panels = plt.subplots(
        1, len(seconds), figsize=(10, 3), sharey=True, squeeze=False, layout="constrained"
    )
    for panel, record, time in zip(panels[0], excess, seconds, strict=True):
        mesh = panel.pcolormesh(data.x / 1000, data.z / 1000, record, cmap="inferno", vmin=0)
        panel.set(title=f"{time} s, up to {float(record.max()):.1f} K", aspect=1, xlabel="km")
    panels[0][0].set_ylabel("km")
    figure.colorbar(mesh, ax=panels[0], ticks=[], label="warmer than the air around", shrink=0.8)
    figure.savefig(sys.argv[2], dpi=90)


if __name__ == "__main__":
    main()
