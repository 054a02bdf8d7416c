# @package _global_
# The shipped weights: the default recipe for longer, on every frame but the test frames.
defaults:
  - override /model: skiff
  - override /data: alberta_sample

data:
  auto_scale: true
  train_on_val: true
trainer:
  max_epochs: 100
