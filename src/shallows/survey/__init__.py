"""Inputs from start to finish: masks, overlays and the table of frames."""
