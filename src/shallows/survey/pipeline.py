"""Stills to masks, overlays and ``frames.csv``."""

import csv
import os
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from shallows.errors import ShallowsError
from shallows.hardware import cores
from shallows.legend import IGNORE
from shallows.measure.concentration import concentrations
from shallows.media.drawing import overlay, write_image, write_mask
from shallows.media.images import read_header, read_image
from shallows.progress import track
from shallows.runtime.loading import model_file, open_onnx
from shallows.runtime.model import Model, Scale
from shallows.runtime.recordings import held_scales
from shallows.spreadsheet import cell
from shallows.storage import digest
from shallows.survey.output import Output
from shallows.survey.sources import Still, find_stills

MAX_WORKERS = 8
"""Each holds a frame's feature maps; cores beyond this go to the network's own threads."""


@dataclass(frozen=True)
class Options:
    scale: Scale = None
    smooth: str = "none"
    check: bool = True
    masks: bool = True
    overlays: bool = True


@dataclass(frozen=True)
class Row:
    still: Still
    stem: str
    status: str
    percentages: dict[str, float] = field(default_factory=dict)
    scale: float | None = None


def predict(
    inputs: list[Path],
    model_name: str | os.PathLike[str],
    out: Path,
    options: Options,
    threads: int | None = None,
    overwrite: bool = False,
) -> list[Row]:
    """A file that cannot be read gets a row that says so, and costs nothing else."""
    stills = find_stills(inputs)
    threads = threads or cores()
    # Whole frames side by side keep cores busier than one frame shared between them.
    workers = min(threads, len(stills), MAX_WORKERS)
    path = model_file(model_name)
    content = path.read_bytes()
    model = open_onnx(content, path, threads // workers)
    recordings = [
        _recording(still) if model.chooses_scale(options.scale) else None for still in stills
    ]
    scales = held_scales(
        model,
        options.scale,
        recordings,
        lambda i: read_image(stills[i].path, model.card.channels).pixels,
    )
    _check_one_is_readable(stills, model)
    output = Output(out)
    method = {"model": digest(content), "scale": options.scale, "smooth": options.smooth}
    stems = output.claim([still.path for still in stills], method, overwrite)
    shares = list(model.card.legend.shares)
    rows = []
    pool = ThreadPoolExecutor(workers)
    with output.table.open(
        "w", encoding="utf-8", errors="replace", newline="", buffering=1
    ) as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(
            map(
                cell,
                [
                    "source",
                    "frame",
                    "time_s",
                    "status",
                    *(f"{s}_pct" for s in shares),
                    "scale",
                    "mask",
                ],
            )
        )
        try:
            done = pool.map(partial(_predict_still, model, output, options), stills, stems, scales)
            for row in track(done, "Predicting", len(stills)):
                table.writerow(map(cell, _cells(row, shares, output, options)))
                rows.append(row)
        finally:
            pool.shutdown(cancel_futures=True)
    return rows


def _check_one_is_readable(stills: list[Still], model: Model) -> None:
    """So that a job that can do nothing leaves ``--out`` as it was."""
    faults = []
    for still in stills:
        try:
            read_image(still.path, model.card.channels)
        except ShallowsError as error:
            faults.append(error)
        else:
            return
    raise faults[0]


def _recording(still: Still) -> Hashable:
    """Images of one size in one folder."""
    try:
        return still.path.parent, read_header(still.path).sides
    except ShallowsError:
        return still.path


def _predict_still(
    model: Model, output: Output, options: Options, still: Still, stem: str, scale: float
) -> Row:
    legend = model.card.legend
    try:
        picture = read_image(still.path, model.card.channels)
        mask, _, status = model.predict(picture.pixels, scale, options.smooth)
    except ShallowsError as error:
        return Row(still, stem, f"unreadable: {error}")
    if picture.transparent is not None:
        if picture.transparent.all():
            return Row(still, stem, "transparent")
        mask[picture.transparent] = IGNORE
    if options.masks:
        write_mask(output.mask(stem), mask, legend.colours)
    if options.overlays:
        write_image(output.overlay(stem), overlay(picture.pixels, mask, legend.colours))
    if options.check and status != "ok":
        return Row(still, stem, status, scale=scale)
    return Row(still, stem, "ok", concentrations(mask, legend), scale)


def _cells(row: Row, shares: list[str], output: Output, options: Options) -> list[object]:
    still, measured = row.still, row.status == "ok"
    percentages = [round(row.percentages[name], 4) if measured else "" for name in shares]
    mask = (
        output.mask(row.stem).relative_to(output.path).as_posix()
        if row.scale and options.masks
        else ""
    )
    return [str(still.path), still.frame, "", row.status, *percentages, row.scale, mask]
