"""Many runs: sweeps, efficiency, statistics, the report and the W&B workspace."""
