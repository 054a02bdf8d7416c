"""A confusion matrix to scores; a model against labelled frames."""
