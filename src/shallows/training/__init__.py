"""One run from start to finish: the LightningModule, its data, callbacks, W&B, the run page."""
