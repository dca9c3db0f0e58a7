"""Plots, in whichever format a file's name asks for."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from webcrawl.core.errors import UserError
from webcrawl.results.output import writing

_MOST_POINTS = 500
_FORMATS = (".svg", ".png", ".pdf")


def check_name(path: Path) -> None:
    if path.suffix.lower() not in _FORMATS:
        raise UserError(f"A plot cannot be written to {path}. End it in {', '.join(_FORMATS)}.")


def plot_by_pages(path: Path, measure: str, panels: Mapping[str, Mapping[str, ArrayLike]]) -> None:
    """Plot a panel for each title, with curves that have a value for each fetched page."""
    columns = min(len(panels), 2)
    rows = -(-len(panels) // columns)
    figure = Figure((7, 4.5) if len(panels) == 1 else (10, 2.4 * rows), layout="constrained")
    for number, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number, title=title)
        for name, curve in curves.items():
            values = np.asarray(curve)
            kept = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).astype(int))
            style: Sequence[str] = ["k:"] if name.startswith("(") else []
            axes.plot(kept + 1, values[kept], *style, label=name)
        axes.set(xlim=(0, None), ylim=(0, None))
        axes.grid(alpha=0.3)
    figure.axes[0].legend()
    figure.supxlabel("pages fetched")
    figure.supylabel(measure)
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
