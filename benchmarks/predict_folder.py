"""``shallows predict`` as typed, beside a plain script that writes the same files.

python benchmarks/predict_folder.py
"""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

from shallows.data.river_scenes import river_scene
from shallows.media.drawing import write_image

# The same model, told the scale, in a loop with OpenCV and Pillow.
PLAIN = """
import sys, pathlib, cv2, numpy as np, shallows
from PIL import Image
model, out = shallows.load("river-ice"), pathlib.Path(sys.argv[2])
colours = np.array(model.card.legend.colours, np.uint8)
out.mkdir()
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    rgb = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
    mask = model.segment(rgb, 0.35)
    image = Image.fromarray(mask)
    image.putpalette(colours.tobytes())
    image.save(out / f"{path.stem}.png")
    cv2.imwrite(str(out / path.name), cv2.addWeighted(rgb, 0.55, colours[mask], 0.45, 0)[..., ::-1])
    print(path, np.bincount(mask.ravel(), minlength=3) / mask.size)
"""
CASES = {
    "1 photo, 1280x1080": (1, (378, 448)),
    "200 photos, 1280x1080": (200, (378, 448)),
    "20 photos, 4K": (20, (756, 1344)),
}


def seconds(*words: str | Path) -> float:
    times = []
    for _ in range(3):
        with tempfile.TemporaryDirectory() as out:
            began = perf_counter()
            subprocess.run(
                [sys.executable, *words, Path(out) / "out"], check=True, capture_output=True
            )
            times.append(perf_counter() - began)
    return median(times)


if __name__ == "__main__":
    for name, (count, size) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            scenes = [
                river_scene("", (9, n), size, 3).rescaled(1 / 0.35) for n in range(min(count, 5))
            ]
            for index in range(count):
                write_image(Path(folder) / f"{index}.jpg", scenes[index % len(scenes)].image)
            peer, own = (
                seconds("-c", PLAIN, folder),
                seconds("-m", "shallows", "predict", folder, "--out"),
            )
        print(f"{name}: plain {peer:.2f} s, Shallows {own:.2f} s, {peer / own:.1f}x")
