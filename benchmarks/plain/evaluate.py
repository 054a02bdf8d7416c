"""FOLDER SCALE: IoU by a plain Pillow and NumPy loop."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import shallows

model, matrix = shallows.load(), np.zeros((3, 3), int)
for path in sorted(Path(sys.argv[1]).glob("images/*")):
    mask = model.segment(np.asarray(Image.open(path).convert("RGB")), float(sys.argv[2]))
    truth = np.asarray(Image.open(path.parents[1] / f"masks/{path.stem}.png").convert("L")) // 127
    matrix += np.bincount((3 * truth + mask).ravel(), minlength=9).reshape(3, 3)
print(matrix.diagonal() / (matrix.sum(0) + matrix.sum(1) - matrix.diagonal()))
