"""``shallows generate``."""

from pathlib import Path
from typing import Annotated

import typer

from shallows.errors import ShallowsError


def generate(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    scenes: Annotated[
        tuple[int, int, int], typer.Option(min=0, max=10_000, help="Train, val and test.")
    ] = (30, 6, 6),
    size: Annotated[tuple[int, int], typer.Option(min=32, max=2048, help="Height and width.")] = (
        320,
        320,
    ),
) -> None:
    """Write the built-in river scenes as a labelled folder."""
    from shallows.data.river_scenes import scene_entries, write_scenes

    if out.is_file() or (out.exists() and any(out.iterdir())):
        raise ShallowsError(f"{out} is not empty; name a new folder")
    write_scenes(out, scene_entries(scenes, size))
    print(f"Wrote {sum(scenes)} generated scenes with their masks to {out}")
