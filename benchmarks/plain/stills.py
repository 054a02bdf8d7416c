"""FOLDER SCALE OUT: masks, overlays and concentrations by a plain OpenCV and Pillow loop."""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import shallows

model, out = shallows.load(), Path(sys.argv[3])
colours = np.array(model.card.legend.colours, np.uint8)
out.mkdir()
for path in sorted(Path(sys.argv[1]).iterdir()):
    rgb = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
    mask = model.segment(rgb, float(sys.argv[2]))
    image = Image.fromarray(mask)
    image.putpalette(colours.tobytes())
    image.save(out / f"{path.stem}.png")
    cv2.imwrite(str(out / path.name), cv2.addWeighted(rgb, 0.55, colours[mask], 0.45, 0)[..., ::-1])
    print(path, np.bincount(mask.ravel(), minlength=3) / mask.size)
