"""Detections joined into tracks, and tracks counted as they cross the middle of the picture."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

LOST_AFTER_FRAMES = 8
LEAST_DETECTIONS = 4
LEAST_TRAVEL = 0.05
"""As a share of the picture; a track that moves less is not counted (Kay et al. 2022)."""
GATE_LENGTHS = 0.8
"""How far from where it is expected a fish may be found."""
PACE_OF = 6
"""How many of its last detections give a track its velocity."""


class Sighting(NamedTuple):
    frame: int
    x: float
    y: float
    length: float
    """All in pixels."""
    detection: Any = None
    """The caller's own record of it."""


@dataclass
class Track:
    sightings: list[Sighting] = field(default_factory=list)

    def expected(self, frame: int) -> tuple[float, float, float]:
        """Where it should be in that frame, and how far from there it may be."""
        recent = self.sightings[-PACE_OF:]
        first, last = recent[0], recent[-1]
        ahead = (frame - last.frame) / max(1, last.frame - first.frame)
        length = sorted(sighting.length for sighting in recent)[len(recent) // 2]
        doubt = 1 + (len(recent) == 1) / 2 + (frame - last.frame - 1) / LOST_AFTER_FRAMES
        return (
            last.x + ahead * (last.x - first.x),
            last.y + ahead * (last.y - first.y),
            GATE_LENGTHS * length * doubt,
        )

    def crossing(self, width: float, height: float) -> str | None:
        """``right`` or ``left``, if it ends on the other side of the middle from where it began."""
        first, last = self.sightings[0], self.sightings[-1]
        travel = np.hypot((last.x - first.x) / width, (last.y - first.y) / height)
        if travel < LEAST_TRAVEL or (first.x < width / 2) == (last.x < width / 2):
            return None
        return "right" if first.x < last.x else "left"


def follow(frames: Iterable[list[Sighting]]) -> Iterator[Track]:
    """Each track as it ends, from the sightings of one frame after another."""
    alive: list[Track] = []
    for sightings in frames:
        frame = sightings[0].frame
        lost = [t for t in alive if frame - t.sightings[-1].frame > LOST_AFTER_FRAMES]
        yield from (track for track in lost if len(track.sightings) >= LEAST_DETECTIONS)
        alive = [t for t in alive if frame - t.sightings[-1].frame <= LOST_AFTER_FRAMES]
        owners = _matched(alive, sightings)
        for place, sighting in enumerate(sightings):
            if place in owners:
                alive[owners[place]].sightings.append(sighting)
            else:
                alive.append(Track([sighting]))
    yield from (track for track in alive if len(track.sightings) >= LEAST_DETECTIONS)


def _matched(tracks: list[Track], sightings: list[Sighting]) -> dict[int, int]:
    """The track of each sighting that has one: nearest pairs first, and proven tracks before new."""
    if not tracks:
        return {}
    expected = np.array([track.expected(sightings[0].frame) for track in tracks])
    found = np.array([(sighting.x, sighting.y) for sighting in sightings])
    misses = np.linalg.norm(expected[:, None, :2] - found, axis=2)
    pairs = np.argwhere(misses <= expected[:, 2:])
    unproven = np.array([len(track.sightings) < LEAST_DETECTIONS for track in tracks])
    costs = (misses + (unproven * expected[:, 2] / 4)[:, None])[tuple(pairs.T)]
    owners: dict[int, int] = {}
    taken = set()
    for track, sighting in pairs[np.argsort(costs, kind="stable")].tolist():
        if track not in taken and sighting not in owners:
            owners[sighting] = track
            taken.add(track)
    return owners
