"""A recording to one observation after another. Reading, the network and measuring overlap."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from shallows.arrays import Mask
from shallows.errors import ShallowsError
from shallows.hardware import MAX_WORKERS, cores, in_order, read_ahead
from shallows.legend import IGNORE
from shallows.measure.ground import Ground
from shallows.media import motion
from shallows.media.frames import Frame, Moment, Recording
from shallows.media.images import Picture
from shallows.media.pings import Pings
from shallows.media.resizing import Shape, resize_mask, scaled
from shallows.media.stills import Stills
from shallows.progress import say
from shallows.runtime.loading import load
from shallows.runtime.recordings import held_scales
from shallows.runtime.segmented import Segmented
from shallows.survey.fish_gauge import FishGauge
from shallows.survey.frame_check import checked
from shallows.survey.grounds import Grounds
from shallows.survey.ice_gauge import DRIFT_STEP_S, IceGauge
from shallows.survey.observation import Gauge, Observation
from shallows.survey.options import Options
from shallows.survey.sources import Unreadable, find_recordings

PIXELS_AT_ONCE = 100_000_000

Scales = dict[str, float]
"""By the size of frame."""
Keeper = Callable[[Observation, Frame, Picture], None]


class Observer:
    """Everything is checked here, before any result is written."""

    def __init__(
        self,
        inputs: list[Path],
        model: str | os.PathLike[str],
        options: Options,
        threads: int | None = None,
        runtime: str | None = None,
    ) -> None:
        self.options, site = options, options.site
        self.threads = threads = threads or cores()
        self._load = partial(load, model, runtime=runtime)
        self.recordings = find_recordings(inputs, site.seconds_per_frame, threads, options.labels)
        # Whole frames side by side keep cores busier than one frame shared between them.
        sizes = [f.shape for r in self.recordings if isinstance(r, Stills) for f in r.probes()]
        fitting = PIXELS_AT_ONCE // max([1, *(height * width for height, width in sizes)])
        longest = max(recording.count or MAX_WORKERS for recording in self.recordings)
        shapes = (
            {frame.shape for r in self.recordings for frame in r.probes() if frame.shape[0]}
            if site.metres_per_pixel
            else set()
        )
        if len({tuple(sorted(shape)) for shape in shapes}) > 1:
            say(
                "The inputs differ in size, and the site's metres_per_pixel is applied to them all."
            )
        self.workers = max(1, min(threads, longest, fitting, MAX_WORKERS))
        self.model = self._load(max(1, threads // self.workers))
        self.grounds = Grounds(site)
        self.gauge = self._gauge()
        self.model.scale_for([], 1 if self.model.chooses_scale(options.scale) else options.scale)
        self._check_times()
        self._first_shape = self._check_first_frame()

    def scales(self, recording: Recording, known: Scales) -> Scales:
        """One for the frames of each size, so that measures do not flicker. ``known`` ones stand."""
        if not self.model.chooses_scale(self.options.scale):
            return {}
        if self.model.card.sonar == "fixed":
            raise ShallowsError("a model of a fixed sonar cannot choose its scale; give a number")
        probes = [frame for frame in recording.probes() if str(frame.shape) not in known]

        def water_of(place: int) -> Mask:
            pixels = probes[place].read(self.model.card.channels, 1).pixels
            if not self.options.site.water:
                return pixels
            return pixels[Ground(self.options.site, pixels.shape[:2], pixels.shape[:2]).window]

        sizes = [str(frame.shape) for frame in probes]
        # On a model of its own, whose memory for the largest scales is then given back.
        return known | dict(
            zip(sizes, held_scales(self._load(self.threads), "auto", sizes, water_of), strict=True)
        )

    def observe(
        self, recording: Recording, scales: Scales, start: int = 0, keep: Keeper | None = None
    ) -> Iterator[Observation]:
        """From frame ``start`` on. ``keep`` is called for each row by the thread that made it."""
        work = partial(self._observed, scales, isinstance(recording, Stills), keep)
        observations = in_order(work, read_ahead(self._frames(recording, start)), self.workers)
        if self.options.check and self.model.card.familiar:
            observations = checked(observations, self.model.card.familiar, self.grounds)
        return self.gauge.follow(observations)

    def _frames(self, recording: Recording, start: int) -> Iterator[Frame]:
        def wanted(moment: Moment) -> bool:
            return moment.number >= start and (self._is_row(moment) or self._gives_drift(moment))

        if self.model.card.sonar != "fixed" or (
            isinstance(recording, Stills) and recording.hold_motion
        ):
            return recording.frames(wanted)
        first = (start // motion.SPAN - 1) * motion.SPAN
        frames = motion.with_motion(recording.frames(lambda moment: moment.number >= first))
        return (frame for frame in frames if wanted(frame.moment))

    def _is_row(self, moment: Moment) -> bool:
        return not self.options.every_s or moment.starts(self.options.every_s)

    def _gives_drift(self, moment: Moment) -> bool:
        """Between sampled frames the ice may leave the view, so each gets a partner just after it."""
        every_s = self.options.every_s or 0
        drifts = isinstance(self.gauge, IceGauge) and every_s > 2 * DRIFT_STEP_S
        return drifts and moment.starts(every_s, DRIFT_STEP_S)

    def _observed(
        self, scales: Scales, is_still: bool, keep: Keeper | None, frame: Frame
    ) -> Observation:
        model, options = self.model, self.options
        observation = Observation(
            frame.source, frame.moment, taken_at=frame.taken_at, fan=frame.fan
        )
        observation.is_still, observation.is_row = is_still, self._is_row(frame.moment)
        given = None if options.scale == "auto" else options.scale
        factor = scales.get(str(frame.shape)) or given or model.card.scale
        try:
            picture = frame.read(model.card.channels, factor)
            shape = picture.input_shape or scaled(picture.pixels.shape, 1)
            if options.site.has_outlines and shape != self._first_shape and not frame.fan:
                observation.set_aside("other_size")
                return observation
            result = model.run(picture.pixels, shape, factor, options.smooth)
            ground = self.grounds.at(shape, result.ids.shape)
        except ShallowsError as error:
            observation.set_aside(f"unreadable: {error}")
            return observation
        masks = partial(_counted, result, ground, picture.transparent)
        observation.scale, observation.input_shape = factor, shape
        observation.seen, observation.seen_mask = result.seen, masks(ground.shape)
        observation.make_mask = partial(masks, shape)
        if observation.is_row:
            self.gauge.measure(observation)
            if keep and observation.status != "transparent":
                keep(observation, frame, picture)
                observation.release_mask()
        return observation

    def _gauge(self) -> Gauge:
        card, site = self.model.card, self.options.site
        readable = [r for r in self.recordings if not isinstance(r, Unreadable)]
        polar = [r for r in readable if isinstance(r, Pings)]
        if polar and "ice" in card.legend.shares:
            raise ShallowsError(
                f"{polar[0].path} is sonar, and the model is for river ice; name one with --model"
            )
        if polar or card.sonar or "fish" in card.legend.names:
            if site.navigation and len(polar) < len(readable) and not site.sonar_pixel:
                raise ShallowsError("for sonar video, navigation also needs sonar_pixel")
            if 0 < len(polar) < len(readable) and not site.has_scale:
                raise ShallowsError(
                    "some inputs are in metres and some in pixels;"
                    " predict them apart, or give metres_per_pixel"
                )
            gauge = FishGauge(card, site, "m" if polar else site.unit)
            if (
                (log := gauge.navigation)
                and len(readable) > 1
                and not (log.is_by_clock or log.is_still)
            ):
                raise ShallowsError(
                    f"{site.navigation} is timed from the start of one recording, and there are several"
                )
            return gauge
        if site.anchor_ice and "anchor" not in card.legend.names:
            raise ShallowsError("the site has anchor_ice, but the model has no class named anchor")
        return IceGauge(card.legend, self.options, self.grounds)

    def _check_times(self) -> None:
        for recording in self.recordings if self.options.every_s else []:
            has_own_times = isinstance(recording, Stills | Pings) and recording.count > 1
            if has_own_times and all(frame.moment.time_s is None for frame in recording.probes()):
                raise ShallowsError(
                    f"--every needs times, and {recording.path} has none;"
                    " give seconds_per_frame in a site file"
                )

    def _check_first_frame(self) -> Shape:
        """Its shape. A job that can do nothing says why, and leaves its folder as it was."""
        faults = []
        for recording in self.recordings:
            # A video or a sonar file that opens has a frame that can be read.
            is_sure = not isinstance(recording, Stills | Unreadable)
            for frame in recording.frames() if isinstance(recording, Pings) else recording.probes():
                try:
                    shape = (
                        frame.shape
                        if is_sure and frame.shape[0]
                        else scaled(frame.read(self.model.card.channels, 1).pixels.shape, 1)
                    )
                except ShallowsError as error:
                    faults.append(error)
                    continue
                self.grounds.at(shape, scaled(shape, min(1, 1000 / max(shape))))
                return shape
        raise faults[0]


def _counted(
    result: Segmented, ground: Ground, transparent: np.ndarray | None, shape: Shape
) -> Mask:
    mask = ground.on_water(result.at(shape))
    if transparent is None:
        return mask
    return mask | resize_mask(transparent.view(np.uint8), shape) * np.uint8(IGNORE)
