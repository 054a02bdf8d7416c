"""``shallows predict``."""

from pathlib import Path
from typing import Annotated

import typer

from shallows.cli.options import MODEL_HELP, Scale, Smooth, Smoothing, Threads, parse_scale

MOST_LISTED = 10


def predict(
    inputs: Annotated[list[Path], typer.Argument(help="Images, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder for masks/, overlays/ and frames.csv.")],
    model: Annotated[str, typer.Option(help=MODEL_HELP)] = "river-ice",
    scale: Scale = None,
    smooth: Smooth = Smoothing.none,
    no_masks: Annotated[bool, typer.Option("--no-masks", help="Write frames.csv alone.")] = False,
    no_overlays: Annotated[bool, typer.Option("--no-overlays", help="Write no overlays.")] = False,
    no_check: Annotated[
        bool,
        typer.Option("--no-check", help="Measure frames that are unlike the training data too."),
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace other results in --out.")
    ] = False,
    threads: Threads = None,
) -> None:
    """Segment images, and measure the share of each class.

    Every pixel counts, so crop banks and piers away or make them transparent. Images of one size
    in one folder are taken as one recording, and held at one scale.
    """
    from shallows.familiarity import REASONS
    from shallows.progress import say
    from shallows.survey import pipeline

    options = pipeline.Options(
        scale=parse_scale(scale),
        smooth=smooth.value,
        check=not no_check,
        masks=not no_masks,
        overlays=not (no_masks or no_overlays),
    )
    rows = pipeline.predict(inputs, model, out, options, threads, overwrite)
    measured = [row for row in rows if row.status == "ok"]
    aside = [row for row in rows if row.status != "ok"]
    for row in aside[:MOST_LISTED]:
        say(f"Set aside {row.still.path.name}: {REASONS.get(row.status, row.status)}")
    if any(row.status in REASONS for row in aside):
        say("Such frames would give wrong percentages; --no-check measures them all the same.")
    scales = ", ".join(f"{factor:g}" for factor in sorted({row.scale or 0 for row in measured}))
    print(
        f"Measured {len(measured)} of {len(rows)} frames"
        + (f", at scale {scales}." if measured else ".")
    )
    if measured:
        means = {
            name: sum(row.percentages[name] for row in measured) / len(measured)
            for name in measured[0].percentages
        }
        print("Mean cover: " + ", ".join(f"{name} {mean:.1f}%" for name, mean in means.items()))
    print(f"Table: {out / 'frames.csv'}")
    if measured and options.masks:
        print(f"Masks: {out / 'masks'}")
    if measured and options.overlays:
        print(f"Overlays: {out / 'overlays'}")
