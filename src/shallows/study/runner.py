"""``train`` from start to finish: compose, check, run, and for a sweep, report."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from shallows.storage import digest
from shallows.study.composing import combinations, config_groups, search_path
from shallows.study.launching import launch
from shallows.study.overrides import Request, read_request
from shallows.study.planning import check_inputs, plan
from shallows.training.plan import Outcome
from shallows.training.settings import Settings


@dataclass(frozen=True)
class Study:
    outcomes: list[Outcome]
    report: Path | None = None
    """The page that compares the runs of a sweep."""


def request_from(words: list[str], multirun: bool, config_dir: Path | None) -> Request:
    return read_request([*words, *([search_path(config_dir)] if config_dir else [])], multirun)


def settings_for(request: Request) -> list[Settings]:
    with config_groups():
        return [combination.settings for combination in combinations(request)]


def described(request: Request) -> str:
    """The settings of each combination, as YAML."""
    each = [settings.model_dump(mode="json") for settings in settings_for(request)]
    return yaml.safe_dump_all(each, sort_keys=False, allow_unicode=True)


def run_study(request: Request) -> Study:
    with config_groups():
        wanted = combinations(request)
        name = None
        if request.multirun:
            name = (
                request.sweep or f"multirun-{digest([c.settings.for_training() for c in wanted])}"
            )
        planned = plan(wanted, name)
        check_inputs([each.job for each in planned])
        if name is None:
            from shallows.training.job import run_job

            return Study([run_job(planned[0].job)])
        folder = wanted[0].settings.output_dir / "sweeps" / name
        outcomes = launch(planned, folder)
    finished = [outcome.folder for outcome in outcomes if outcome.folder]
    if not finished:
        return Study(outcomes)

    from shallows.study.collecting import collect, remember_runs
    from shallows.study.report import write_report

    remember_runs(folder, finished)
    return Study(outcomes, write_report(*collect([folder]), folder, request.sweep, request.about))
