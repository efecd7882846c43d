"""Draws the manual's plot from a report of scripts/bench. It needs matplotlib.

Usage: plot.py REPORT.json OUT.svg
"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt

DOMAIN = "256x256x64"
BARS = [
    ("fast", "Halogen, fast", "#0b5cad"),
    ("exact", "Halogen, exact", "#7db3e8"),
    ("Halide", "Halide", "#e08a1e"),
    ("GridTools", "GridTools", "#5c8a3c"),
    ("GT4Py", "GT4Py", "#a9c792"),
]


def main() -> None:
    report = json.loads(Path(sys.argv[1]).read_text())
    rows = [row for row in report["rows"] if row["domain"] == DOMAIN and "vs_best_peer" in row]
    best = [row["vs_best_peer"] * row["variants"]["fast"]["ms"] for row in rows]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "halogen", "font.size": 9})
    figure, axes = plt.subplots(figsize=(8, 3.4), layout="constrained")
    width = 0.8 / len(BARS)
    for number, (name, label, colour) in enumerate(BARS):
        times = [row["variants"][name]["ms"] / ms for row, ms in zip(rows, best, strict=True)]
        places = [place + (number + 0.5) * width - 0.4 for place in range(len(rows))]
        axes.bar(places, times, width, label=label, color=colour)
    floors = [row["floor_ms"] / ms for row, ms in zip(rows, best, strict=True)]
    middles = range(len(rows))
    axes.hlines(
        floors, [x - 0.45 for x in middles], [x + 0.45 for x in middles], "k", label="memory floor"
    )
    axes.set_xticks(middles, [row["name"] for row in rows])
    axes.set_ylabel("time over the best peer's (lower is better)")
    axes.set_title(f"{DOMAIN.replace('x', '×')}, {report['real']}")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=len(BARS) + 1, frameon=False)
    figure.savefig(sys.argv[2], metadata={"Date": None} if sys.argv[2].endswith(".svg") else None)


if __name__ == "__main__":
    main()
