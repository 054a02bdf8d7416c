"""ARIS MODEL: the fish in each frame by a plain NumPy and OpenCV loop, with no tracks."""

import sys
from pathlib import Path

import cv2
import numpy as np

import shallows
from shallows.media.opening import open_recording

model, recording = shallows.load(sys.argv[2]), open_recording(Path(sys.argv[1]))
fan = recording.probes()[0].fan
frames = np.array([fan.picture(ping)[..., 0] for ping in recording.polar()])
for start in range(0, len(frames), 128):
    span = frames[start : start + 128].astype(np.float32)
    background = np.median(span[::6], axis=0)
    for n, frame in enumerate(span):
        around = (span[max(n - 1, 0)] + span[min(n + 1, len(span) - 1)]) / 2
        channels = np.dstack([frame, 2 * (frame - background), 2 * (around - background)])
        mask = model.segment(channels.clip(0, 255).astype(np.uint8))
        outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        print([cv2.minAreaRect(outline) for outline in outlines])
