"""VIDEO SCALE: concentrations by a plain OpenCV loop."""

import sys

import cv2
import numpy as np

import shallows

model, video, scale = shallows.load(), cv2.VideoCapture(sys.argv[1]), float(sys.argv[2])
while (frame := video.read()[1]) is not None:
    small = cv2.resize(frame, None, fx=scale, fy=scale)
    mask = model.segment(cv2.cvtColor(small, cv2.COLOR_BGR2RGB), 1.0)
    print([np.count_nonzero(mask == index) / mask.size for index in range(3)])
