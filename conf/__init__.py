"""Hydra config groups; installed as ``shallows.conf``."""
