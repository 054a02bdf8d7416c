# @package _global_
# Generated fish; with data.root, over your own recordings.
defaults:
  - override /data: sonar
  - override /augmentation: fish

trainer:
  batch_size: 6
  crop: 96
  min_epoch_steps: 150
  class_weight_power: 0.0
