"""Recordings from start to finish: masks, measures, the index, its tables and the page."""
