"""One YAML file per study; installed as ``shallows.sweeps``."""
