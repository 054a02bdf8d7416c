"""Every command as typed, on a small input and a large one, beside a plain script if there is one.

    python benchmarks/everything.py [WORD ...]     # only the rows that hold one of the words

It prints a Markdown table. Inputs are generated on first use, which takes minutes and 4 GB.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from time import perf_counter

import inputs as given
from inputs import SCALE

PLAIN = Path(__file__).with_name("plain").absolute()
REPEAT_UNDER_S, REPEATS = 12, 3
OBSERVE = "import shallows, sys; [o.values for o in shallows.observe(sys.argv[1], scale=0.35)]"
CLASSES = "data.classes={water:0,anchor:128,frazil:255}"
Words = list[object]
Case = Callable[[], tuple[Words, Words | None]]


def command(*words: object) -> Words:
    return ["-m", "shallows", *words]


def video(rows: int, megabits: int, seconds: int, *more: str, plain: bool = True) -> Case:
    def case() -> tuple[Words, Words | None]:
        path = given.video(rows, megabits, seconds)
        return command("predict", path, "--out", "out", *more), [
            PLAIN / "video.py",
            path,
            SCALE,
        ] if plain else None

    return case


def stills(make: Callable[[int], Path], count: int, told: bool = True) -> Case:
    def case() -> tuple[Words, Words | None]:
        own = command("predict", make(count), "--out", "out")
        if not told:
            return own, None
        return [*own, "--scale", SCALE], [PLAIN / "stills.py", make(count), SCALE, "out"]

    return case


def sonar(minutes: int, plain: bool) -> Case:
    def case() -> tuple[Words, Words | None]:
        path, model = given.sonar(minutes), given.fish_model()
        own = command("predict", path, "--model", model, "--no-masks", "--out", "out")
        return own, [PLAIN / "sonar.py", path, model] if plain else None

    return case


def labelled(count: int) -> dict[str, Case]:
    def folder() -> Path:
        return given.labelled(count)

    return {
        f"`check`, {count} labelled images": lambda: (
            command("check", folder()),
            [PLAIN / "check.py", folder()],
        ),
        f"`evaluate`, {count} labelled images": lambda: (
            command("evaluate", "river-ice", folder(), "--scale", SCALE),
            [PLAIN / "evaluate.py", folder(), SCALE],
        ),
        f"`train`, {count} labelled images": lambda: (
            command(
                "train", "data=folder", f"data.root={folder()}", CLASSES, f"data.scale={SCALE}"
            ),
            None,
        ),
    }


def alone(*words: object) -> Case:
    """A word that can be called gives an input."""
    return lambda: (command(*(word() if callable(word) else word for word in words)), None)


TOLD = ("--no-masks", "--scale", str(SCALE))
FISH = "more than 10 fish within 8 m"
CASES: dict[str, Case] = {
    "`predict`, 20 s of 4K at 8 Mb/s": video(2160, 8, 20, *TOLD),
    "`predict`, 200 s of 4K at 8 Mb/s": video(2160, 8, 200, *TOLD, plain=False),
    "`predict`, 20 s of 4K at 30 Mb/s": video(2160, 30, 20, *TOLD),
    "`predict`, 20 s of 4K at 8 Mb/s, `--every 2`": video(
        2160, 8, 20, *TOLD, "--every", "2", plain=False
    ),
    "`predict`, 20 s of 1080p": video(1080, 8, 20, *TOLD),
    "`predict`, 20 s of 1080p, with masks, choosing the scale": video(1080, 8, 20, plain=False),
    "`shallows.observe`, 20 s of 1080p": lambda: (
        ["-c", OBSERVE, given.video(1080, 8, 20)],
        [PLAIN / "video.py", given.video(1080, 8, 20), SCALE],
    ),
    "`predict`, one photo": stills(given.photos, 1),
    "`predict`, one photo, choosing the scale": stills(given.photos, 1, told=False),
    "`predict`, 100 photos": stills(given.photos, 100),
    "`predict`, 1,000 photos": stills(given.photos, 1000),
    "`predict`, a 10-megapixel still": stills(given.mosaic, 10),
    "`predict`, a 100-megapixel still": stills(given.mosaic, 100),
    "`predict`, a 100-megapixel still, choosing the scale": stills(given.mosaic, 100, told=False),
    "`predict`, 6 minutes of sonar": sonar(6, plain=True),
    "`predict`, an hour of sonar": sonar(60, plain=False),
    "`query`, 6 minutes of sonar": alone("query", lambda: given.sonar_survey(6), FISH),
    "`query`, an hour of sonar": alone("query", lambda: given.sonar_survey(60), FISH),
    "`info`, 6 minutes of sonar": alone("info", lambda: given.sonar(6)),
    "`info`, an hour of sonar": alone("info", lambda: given.sonar(60)),
    **dict(sorted((labelled(50) | labelled(500)).items())),
    "`report`, 100 runs": alone("report", lambda: given.runs(100), "--out", "out"),
    "`report`, 1,000 runs": alone("report", lambda: given.runs(1000), "--out", "out"),
    "`export` to ONNX, proven on 50 images": alone(
        "export", "river-ice", "--data", lambda: given.labelled(50), "--out", "out"
    ),
    "`export` to ONNX, proven on 500 images": alone(
        "export", "river-ice", "--data", lambda: given.labelled(500), "--out", "out"
    ),
    "`generate`, 42 scenes": alone("generate", "out"),
    "`generate`, 420 scenes": alone("generate", "out", "--scenes", 300, 60, 60),
    "`profile`, skiff": alone("profile"),
    "`benchmark`, one row": alone("benchmark", "--runtime", "onnx", "--threads", 1),
    "`dashboard`": alone("dashboard"),
}


def run(words: Words) -> tuple[float, float]:
    """Seconds and peak megabytes, in a folder of its own."""
    # A child's peak starts at its parent's size, so a small process stands between.
    between = (
        "import subprocess, sys, resource; subprocess.run(sys.argv[1:], check=True, stdout=-3)"
    )
    between += "; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    with tempfile.TemporaryDirectory() as folder:
        os.sync()
        began = perf_counter()
        done = subprocess.run(
            [sys.executable, "-S", "-c", between, sys.executable, *map(str, words)],
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            sys.exit(done.stderr)
        return perf_counter() - began, int(done.stdout) * 1024 / 1e6


def row(name: str, case: Case) -> str:
    """The two take turns, so that a slow spell of the machine hits both."""
    contenders = [words for words in case() if words]
    turns = [[run(words) for words in contenders]]
    if turns[0][0][0] < REPEAT_UNDER_S:
        turns += [[run(words) for words in contenders] for _ in range(REPEATS - 1)]
    own, *plain = (
        [median(each) for each in zip(*runs, strict=True)] for runs in zip(*turns, strict=True)
    )
    beside = (
        f"{plain[0][0]:.2f} | {plain[0][1]:,.0f} | {plain[0][0] / own[0]:.1f}" if plain else " | | "
    )
    return f"| {name} | {own[0]:.2f} | {own[1]:,.0f} | {beside} |"


if __name__ == "__main__":
    print(
        "| Job | Seconds | Peak MB | Plain: seconds | Plain: MB | Ratio |\n|---|--:|--:|--:|--:|--:|"
    )
    for name, case in CASES.items():
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            print(row(name, case), flush=True)
