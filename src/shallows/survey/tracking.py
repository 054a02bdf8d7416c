"""A recording's detections, in the index, to its tracks."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from shallows.measure.tracks import Sighting, Track, follow
from shallows.storage import replacing
from shallows.survey.fish_gauge import BOX, FishGauge
from shallows.survey.index import Entry, Index
from shallows.survey.observation import Row


def store_tracks(index: Index, entry: Entry, gauge: FishGauge) -> None:
    index.run("DELETE FROM tracks WHERE recording = ?", [entry.id])
    index.run("UPDATE detections SET track = NULL WHERE recording = ? AND track", [entry.id])
    for number, track in enumerate(follow(_sightings(index, entry, gauge)), start=1):
        index.insert(
            "tracks",
            entry,
            track.sightings[0].frame,
            [{"track": number, **_row(track, entry, gauge)}],
        )
        index.connection.executemany(
            "UPDATE detections SET track = ? WHERE rowid = ?",
            ((number, sighting.detection["id"]) for sighting in track.sightings),
        )


def write_mot(index: Index, entry: Entry, path: Path) -> None:
    """MOTChallenge's text format, which counts frames and pixels from 1."""
    query = (
        f"SELECT frame, track, {', '.join(BOX)} FROM detections"
        " WHERE recording = ? AND track ORDER BY frame"
    )
    with replacing(path) as scratch, scratch.open("w", encoding="ascii") as file:
        for frame, track, left, top, width, height in index.run(query, [entry.id]):
            file.write(f"{frame + 1},{track},{left + 1},{top + 1},{width},{height},1,-1,-1,-1\n")


def _sightings(index: Index, entry: Entry, gauge: FishGauge) -> Iterator[list[Sighting]]:
    rows = index.run(
        "SELECT d.rowid AS id, time_s, d.* FROM detections d CROSS JOIN frames USING (recording, frame)"
        " WHERE recording = ? ORDER BY d.frame",
        [entry.id],
    )
    names = [column[0] for column in rows.description]
    detections = (dict(zip(names, row, strict=True)) for row in rows)
    for frame, found in groupby(detections, lambda row: row["frame"]):
        pixel = entry.facts["pixel_size"]
        yield [
            Sighting(frame, d["x_px"], d["y_px"], d[f"length_{gauge.unit}"] / pixel, d)
            for d in found
        ]


def _row(track: Track, entry: Entry, gauge: FishGauge) -> Row:
    first, middle, last = (track.sightings[n] for n in (0, len(track.sightings) // 2, -1))
    detections: list[Any] = [sighting.detection for sighting in track.sightings]
    crossing = track.crossing(*entry.facts["shape"][::-1])
    whole = [detection for detection in detections if not detection["cut"]]
    row = {
        "class": Counter(detection["class"] for detection in detections).most_common(1)[0][0],
        "last_frame": last.frame,
        "detections": len(detections),
        f"median_length_{gauge.unit}": median(d[f"length_{gauge.unit}"] for d in whole)
        if whole
        else None,
        "crossing": crossing,
        **{name: middle.detection[name] for name in gauge.place},
    }
    if seconds := (detections[-1]["time_s"] or 0) - (detections[0]["time_s"] or 0):
        travel = np.hypot(last.x - first.x, last.y - first.y) * entry.facts["pixel_size"]
        row[f"speed_{gauge.unit}_s"] = float(travel / seconds)
    if crossing and (flow := gauge.site.flow):
        with_flow = (crossing == "right") == (flow[1][0] > flow[0][0])
        row["direction"] = "downstream" if with_flow else "upstream"
    return row
