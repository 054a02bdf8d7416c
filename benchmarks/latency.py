"""Every network at 320x320 on ONNX Runtime, f32, two threads; and the README's plot.

    python benchmarks/latency.py [--plot SCORES.csv OUT.svg]

Networks are timed through ``model.segment``, from pixels to mask. The two peers are also timed
bare: at a fixed size, from floats to logits and nothing else.
SCORES.csv has the columns model, series, label, miou and nudge (points to lift the label by).
"""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes
from peers import race, settings_of

import shallows
from shallows.export.onnx_file import to_onnx
from shallows.models.checkpoint import Trained
from shallows.pages.charts import COLOURS, svg
from shallows.runtime.loading import open_onnx
from shallows.timing import noise_image
from shallows.training.start import untrained

THREADS = 2
IMAGE = noise_image((320, 320), 3)
PEERS = ("lraspp", "smp")


def bare(trained: Trained) -> Callable[[], object]:
    import onnxruntime

    batch = np.ascontiguousarray(IMAGE.transpose(2, 0, 1)[None], np.float32) / 128 - 1
    network = trained.segmenter.network.eval().to(memory_format=torch.contiguous_format)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network, (torch.from_numpy(batch),), input_names=["x"], verbose=False
        )
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = THREADS
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString(), options)
    return partial(session.run, None, {"x": batch})


def measure(models: list[str]) -> dict[str, float]:
    shipped = shallows.load("river-ice", THREADS)
    calls = {
        "skiff": partial(shipped.segment, IMAGE, 1.0),
        "skiff, with the frame check": partial(shipped.predict, IMAGE, 1.0),
        "skiff, choosing the scale": partial(shipped.segment, IMAGE),
    }
    for model in dict.fromkeys([*PEERS, *models]):
        trained = untrained(settings_of(f"model={model}"), 3, download=False)
        # Untouched batch norm lets activations shrink to denormal numbers, which are slow.
        for _ in range(20):
            trained.segmenter.train()(torch.from_numpy(IMAGE[None, :64, :64]))
        calls[model] = partial(
            open_onnx(to_onnx(trained), Path(model), THREADS).segment, IMAGE, 1.0
        )
        if model in PEERS:
            calls[f"{model}, bare"] = bare(trained)
    return race(calls)


def draw(scores: pd.DataFrame, milliseconds: dict[str, float], axes: Axes) -> None:
    for colour, (series, rows) in zip(COLOURS, scores.groupby("series", sort=False), strict=False):
        latencies = [
            min(milliseconds[m], milliseconds.get(f"{m}, bare", np.inf)) for m in rows["model"]
        ]
        axes.scatter(latencies, rows["miou"], color=colour, label=series, zorder=3)
        for latency, row in zip(latencies, rows.itertuples(), strict=True):
            axes.annotate(
                row.label,
                (latency, row.miou),
                xytext=(5, row.nudge),
                textcoords="offset points",
                fontsize=8.5,
                va="center",
            )
    axes.set(
        xscale="log",
        xlim=(0.5, 1200),
        xlabel="Latency at 320x320, ms (ONNX Runtime, two threads)",
        ylabel="mIoU on the sample's 5 test frames",
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.legend(loc="lower left")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--plot", nargs=2, type=Path, metavar=("SCORES.csv", "OUT.svg"))
    plot = parser.parse_args().plot
    scores = pd.read_csv(plot[0]) if plot else None
    times = measure([] if scores is None else [m for m in scores["model"] if m != "skiff"])
    for name, ms in times.items():
        print(f"{name:<30}{ms:8.2f} ms {ms / times['skiff']:7.1f}x skiff's")
    if scores is not None:
        plot[1].write_bytes(svg(partial(draw, scores, times), 7.5, 4.2))
