# @package _global_
# Labelled sonar frames. Targets are told by their shadows and surroundings, so crops are large.
defaults:
  - override /model: skiff_wide
  - override /augmentation: sonar

optimizer:
  weight_decay: 0.01
trainer:
  max_epochs: 70
  min_epoch_steps: 200
  crop: 208
  class_weight_power: 0.0
