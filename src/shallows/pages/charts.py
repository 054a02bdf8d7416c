"""Matplotlib figures in one style, as pictures to embed."""

import io
from collections.abc import Callable
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from shallows.pages.rendering import data_uri

COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9",
    "#6a3d9a", "#8c564b", "#444444", "#a6a600", "#e7298a", "#1b9e9e",
)  # fmt: skip
STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6eaee",
    "font.size": 10,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "shallows",
    "text.parse_math": False,
}


def svg(draw: Callable[[Axes], object], width: float = 5, height: float = 3.3) -> bytes:
    """What ``draw`` puts on fresh axes; sizes are in inches."""
    with matplotlib.rc_context(STYLE):
        figure = Figure((width, height))
        draw(figure.subplots())
        content = io.BytesIO()
        figure.savefig(
            content, format="svg", bbox_inches="tight", metadata={"Date": None, "Creator": None}
        )
    return content.getvalue()


def chart(draw: Callable[[Axes], object], width: float = 5, height: float = 3.3) -> str:
    return data_uri(svg(draw, width, height), "image/svg+xml")
