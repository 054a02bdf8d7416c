"""How many cores this process may use."""

import os


def cores() -> int:
    """Those the scheduler allows, which under SLURM or ``taskset`` is not all of them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
