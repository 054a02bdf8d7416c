"""FOLDER: sizes and mask values by a plain Pillow and NumPy loop."""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

for path in sorted(Path(sys.argv[1]).glob("images/*")):
    image = np.asarray(Image.open(path).convert("RGB"))
    mask = np.asarray(Image.open(path.parents[1] / f"masks/{path.stem}.png").convert("L"))
    print(path, image.shape[:2] == mask.shape, np.unique(mask, return_counts=True))
