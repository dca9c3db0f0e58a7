"""The dashboard's charts, which are drawn as SVG for a light or a dark theme."""

import io
import math
import threading
from collections import Counter
from collections.abc import Callable, Container, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

import matplotlib
import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from webcrawl.repository.catalogue import Row

_INK = {False: "#56616b", True: "#a3aeb8"}
_COLOURS = {
    False: ["#0b6e75", "#b4530a", "#5b4bb5", "#2f7d32", "#b3261e", "#8a6d00", "#a23b8c", "#56616b"],
    True: ["#4fc3cc", "#f2a65a", "#a99cf5", "#7fd184", "#f28b82", "#e0c14d", "#e58fd2", "#a3aeb8"],
}
_MOST_HOSTS = 24
_ARROW = {"arrowstyle": "-|>", "shrinkA": 9, "shrinkB": 9, "color": "C0", "alpha": 0.45}
_one_at_a_time = threading.Lock()  # The settings of matplotlib are global.

Drawing = Callable[[Any, Sequence[Row]], None]


class Look(NamedTuple):
    is_dark: bool
    is_narrow: bool  # A phone gets a smaller figure, in which the same letters are larger.

    @classmethod
    def of(cls, arguments: Container[str]) -> Self:
        return cls("dark" in arguments, "narrow" in arguments)


def svg(draw: Drawing, rows: Sequence[Row], *, dark: bool, size: tuple[float, float]) -> bytes:
    ink = _INK[dark]
    style: Any = {
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), ink),
        **{f"axes.spines.{side}": False for side in ("top", "right", "left")},
        "axes.edgecolor": ink,
        "axes.grid": True,
        "axes.grid.axis": "y",
        "grid.alpha": 0.25,
        "grid.color": ink,
        "ytick.left": False,
        "legend.frameon": False,
        "font.size": 10,
        "text.parse_math": False,
        "svg.hashsalt": "webcrawl",
        "axes.formatter.use_mathtext": False,
        "axes.prop_cycle": cycler(color=_COLOURS[dark]),
    }
    with _one_at_a_time, matplotlib.rc_context(style):
        figure = Figure(size)
        width, height = size  # These and the margins are in inches.
        area = (0.72 / width, 0.5 / height, 1 - 1.08 / width, 1 - 0.62 / height)
        draw(figure.add_axes(area), rows)
        file = io.BytesIO()
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None})
    return file.getvalue()


def over_time(measure: str, unit: str) -> Drawing:
    def draw(axes: Any, rows: Sequence[Row]) -> None:
        times = [datetime.fromisoformat(row["time"]) for row in rows]
        [line] = axes.plot(times, totals := [row[measure] for row in rows], linewidth=2)
        axes.fill_between(times, totals, color=line.get_color(), alpha=0.12, linewidth=0)
        formats = ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"]
        dates, counts = (
            AutoDateLocator(minticks=2, maxticks=6 if axes.figure.get_figwidth() > 5 else 4),
            MaxNLocator(4, integer=True),
        )
        formatter = ConciseDateFormatter(dates, formats=formats, show_offset=False)
        axes.xaxis.set(major_locator=dates, major_formatter=formatter)
        axes.yaxis.set(major_locator=counts, major_formatter=EngFormatter(unit))
        axes.set(ylim=(0, max(1.05 * totals[-1], 4)), xmargin=0)

    return draw


def degrees(axes: Any, rows: Sequence[Row]) -> None:
    for name, label, marker in (("in_degree", "links in", "o"), ("out_degree", "links out", "x")):
        points = [(row["degree"], row[name]) for row in rows if row.get(name) and row["degree"]]
        axes.plot(*zip(*points or [(1, math.nan)], strict=True), marker, markersize=4, label=label)
    axes.update_datalim([(1, 1), (10, 10)])
    axes.set(xscale="log", yscale="log", xlabel="links", ylabel="pages with that many")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_formatter("")
    axes.legend()


def orders(axes: Any, rows: Sequence[Row]) -> None:
    for row in rows:
        marks = {int(n.split("_")[1]): share for n, share in row.items() if n.startswith("at_")}
        style = ":" if row["order"].startswith("(") else "o-"
        fetched, collected = [0, *marks, 100], [0, *marks.values(), 1]
        axes.plot(fetched, collected, style, markersize=3, label=row["order"])
    axes.set(xlabel="pages fetched", ylabel="PageRank collected", xlim=(0, 100), ylim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right", ncols=2)


def host_graph(axes: Any, rows: Sequence[Row]) -> None:
    """Draw the hosts with the most links on a circle. Areas and widths show the link counts."""
    weights: Counter[str] = Counter()
    for row in rows:
        weights.update({row["source"]: row["links"], row["target"]: row["links"]})
    names = [name for name, _ in weights.most_common(_MOST_HOSTS)]
    # The hosts alternate between left and right, evenly apart in height so that no names overlap.
    heights = np.linspace(0.95, -0.95, (len(names) + 1) // 2).repeat(2)
    places = {
        name: ((-1) ** (n + 1) * math.sqrt(1.1 - y * y), y)
        for n, (name, y) in enumerate(zip(names, heights, strict=False))
    }
    edges = [row for row in rows if row["source"] in places and row["target"] in places][:150]
    for edge in edges:
        width = 0.6 + 3 * math.sqrt(edge["links"] / edges[0]["links"])
        start, end = places[edge["source"]], places[edge["target"]]
        arrow = {"connectionstyle": f"arc3,rad={_bend(start, end)}", "linewidth": width}
        axes.annotate("", end, start, arrowprops=_ARROW | arrow)
    for name, (x, y) in places.items():
        axes.scatter(x, y, 30 + 220 * weights[name] / weights[names[0]], "C1", zorder=3)
        short = name if len(name) < 26 else f"{name[:24]}…"
        axes.text(x + math.copysign(0.1, x), y, short, ha="left" if x > 0 else "right", va="center")
    axes.set(xlim=(-2.4, 2.2), ylim=(-1.05, 1.05), aspect="equal")
    axes.axis("off")


def _bend(start: tuple[float, float], end: tuple[float, float]) -> float:
    """Return the curvature that bends an arrow towards the middle, away from the names."""
    amount = 0.3 if start[0] * end[0] > 0 else 0.1
    return -math.copysign(amount, start[0] * end[1] - start[1] * end[0])
