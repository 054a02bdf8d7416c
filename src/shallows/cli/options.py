"""Arguments and options that several commands take."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

Overrides = Annotated[
    list[str] | None, typer.Argument(help="Hydra overrides: key=value.", show_default=False)
]
Multirun = Annotated[
    bool, typer.Option("--multirun", "-m", help="Run every combination of comma-separated values.")
]
ConfigDir = Annotated[Path | None, typer.Option(help="A folder with config groups of your own.")]
MODEL_HELP = "A run folder or an exported file."
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Threads = Annotated[int | None, typer.Option(min=1, help="Cores to use. [default: all]")]
Scale = Annotated[
    float | None, typer.Option(help="Resize inputs by this first. [default: as in training]")
]


class Smoothing(StrEnum):
    none = "none"
    gaussian = "gaussian"
    edge = "edge"


Smooth = Annotated[
    Smoothing, typer.Option(help="Clean masks up with a Gaussian or edge-aware filter.")
]
