import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_built_package_trains_and_predicts_from_any_folder(brief, scenes, tmp_path):
    clutter = shutil.ignore_patterns(".*", "outputs", "build", "*.egg-info", "__pycache__")
    source, site = shutil.copytree(ROOT, tmp_path / "source", ignore=clutter), tmp_path / "site"
    install = [
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
        "--target",
        site,
        source,
    ]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    for folder, inside in (("src/shallows", ""), ("conf", "conf"), ("sweeps", "sweeps")):
        for path in (source / folder).rglob("*.*"):
            assert (site / "shallows" / inside / path.relative_to(source / folder)).exists()

    def python(*words):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(
            [sys.executable, *words], cwd=tmp_path, env=environment, text=True
        )

    assert str(site) in python("-c", "import shallows.conf as c; print(c.__file__)")
    assert "1 trained" in python(
        "-m", "shallows", "train", "sweep=smoothing", "model=skiff", "seed=0", *brief
    )
    assert "Table:" in python("-m", "shallows", "predict", scenes, "--out", "masks")


def test_help_imports_nothing_heavy():
    script = "import sys, shallows.cli.app; assert not {'numpy', 'torch', 'hydra', 'cv2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
