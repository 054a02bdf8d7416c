"""Labelled folders, splits, snow and other shifts, generated scenes. NumPy in and out."""
