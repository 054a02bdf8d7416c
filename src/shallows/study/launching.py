"""Jobs through one of Hydra's launchers: one after another, on local cores, or on SLURM."""

import logging
import traceback
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig, open_dict

from shallows.errors import ShallowsError, first_line
from shallows.hardware import cores
from shallows.progress import say
from shallows.storage import write_text
from shallows.study.composing import hydra_config
from shallows.study.planning import Planned
from shallows.training.plan import Job, Outcome

WEEK_MINUTES = 7 * 24 * 60


def launch(planned: list[Planned], folder: Path) -> list[Outcome]:
    """``folder`` takes the launcher's logs, and the traceback of any job that crashes."""
    overrides = planned[0].overrides
    config = hydra_config(overrides)
    with open_dict(config):
        config.hydra.mode = RunMode.MULTIRUN
        config.hydra.sweep.dir = str(folder.resolve()).replace("${", r"\${")
    launcher_name = config.hydra.runtime.choices["hydra/launcher"]
    at_once = min(len(planned), _local_jobs_at_once(launcher_name, config, planned))
    if launcher_name == "submitit_local" and not any("timeout_min" in o for o in overrides):
        # Its own default kills a job after an hour, which on one's own machine protects nobody.
        config.hydra.launcher.timeout_min = WEEK_MINUTES
    jobs = [replace(each.job, side_by_side=at_once) for each in planned]
    HydraConfig.instance().set_config(config)
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config)),
        task_function=partial(_task, jobs, folder),
        config=config,
    )
    logging.getLogger("hydra").setLevel(logging.WARNING)
    own = [[o for o in each.overrides if not _for_hydra(o)] for each in planned]
    # submitit_local starts all that it is given at once.
    batch = at_once if launcher_name == "submitit_local" else len(jobs)
    outcomes = []
    for start in range(0, len(jobs), batch):
        try:
            outcomes += [r.return_value for r in launcher.launch(own[start : start + batch], start)]
        except Exception as error:  # Each engine has its own errors for a killed worker.
            failure = f"the launcher lost its jobs ({first_line(error)}); repeat the command"
            outcomes += [Outcome(job, failure=failure) for job in jobs[start : start + batch]]
    return outcomes


def _for_hydra(override: str) -> bool:
    return override.lstrip("+~").startswith(("hydra.", "hydra/"))


def _local_jobs_at_once(launcher_name: str, config: DictConfig, planned: list[Planned]) -> int:
    if launcher_name == "submitit_local":
        return cores()
    if launcher_name != "joblib":
        return 1
    if any(each.job.settings.hardware.devices != 1 for each in planned):
        raise ShallowsError(
            "joblib's workers cannot start DDP; drop hydra/launcher=joblib or hardware=ddp"
        )
    wanted = config.hydra.launcher.n_jobs
    return wanted if wanted > 0 else max(1, cores() + 1 + wanted)


def _task(jobs: list[Job], folder: Path, config: DictConfig) -> Outcome:
    """Runs in the launcher's worker. A failure is reported at once and costs only this job."""
    from shallows.training.job import run_job

    number = HydraConfig.get().job.num
    job = jobs[number]
    heading = f"[{number + 1}/{len(jobs)}] {job.label}"
    try:
        outcome = run_job(job)
    except (ShallowsError, OSError) as error:
        outcome = Outcome(job, failure=str(error))
    except Exception as error:
        log = folder / f"job-{number + 1}.log"
        write_text(log, traceback.format_exc())
        outcome = Outcome(job, failure=f"{first_line(error)} (traceback in {log})")
    state = "trained" if outcome.trained else "already trained"
    say(f"{heading}: {f'failed: {outcome.failure}' if outcome.failure else state}")
    return outcome
