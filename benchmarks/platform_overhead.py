"""What the platform costs: a sweep's overhead per job, and a report over 500 runs.

python benchmarks/platform_overhead.py
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

from shallows.data.river_scenes import scene_entries, write_scenes
from shallows.study import runner
from shallows.training.results import Result

MODELS = "skiff,small_dsc_lbc_unet,small_unet,full_dsc_lbc_unet"
CONFIGURATIONS, SEEDS = 100, 5


def sweep(folder: Path) -> list[Path]:
    """Logged to W&B, on a folder the size of the real sample."""
    write_scenes(folder / "data", scene_entries((15, 5, 5), (378, 448)))
    words = [f"model={MODELS}", "seed=0,1", "data=alberta_sample", f"data.root={folder / 'data'}"]
    words += ["trainer.max_epochs=2", "trainer.min_epoch_steps=1", f"output_dir={folder}"]
    began = perf_counter()
    outcomes = runner.run_study(runner.request_from(words, True, None)).outcomes
    whole = perf_counter() - began
    overheads = sorted(outcome.overhead_seconds for outcome in outcomes)
    outside = whole - sum(outcome.seconds for outcome in outcomes)
    print(
        f"overhead per job: median {overheads[len(overheads) // 2]:.1f} s, worst {overheads[-1]:.1f} s"
    )
    print(f"once per sweep (imports, checks, the report): {outside:.1f} s")
    return [Path(str(outcome.folder)) for outcome in outcomes]


def report(runs: list[Path], folder: Path) -> None:
    """Copies of those runs, with 100 epochs of history and settings of their own."""
    for number in range(CONFIGURATIONS * SEEDS):
        configuration, seed = divmod(number, SEEDS)
        weights = shutil.ignore_patterns("*.ckpt")
        copy = Result.read(
            shutil.copytree(runs[configuration % len(runs)], folder / str(number), ignore=weights)
        )
        copy.metrics["seed"] = copy.metrics["training"]["seed"] = seed
        copy.metrics["training"]["optimizer"]["lr"] = (configuration + 1) / 1000
        copy.run.metrics.write_text(json.dumps(copy.metrics))
        copy.history.sample(100, replace=True).assign(epoch=range(1, 101)).to_csv(copy.run.history)
    began = perf_counter()
    subprocess.run(
        [sys.executable, "-m", "shallows", "report", folder], check=True, capture_output=True
    )
    print(f"report over {CONFIGURATIONS * SEEDS} runs: {perf_counter() - began:.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        report(sweep(Path(scratch)), Path(scratch) / "many")
