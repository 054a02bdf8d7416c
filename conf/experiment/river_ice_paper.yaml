# @package _global_
# The protocol in the text of Sola & Scott (2022).
defaults:
  - override /augmentation: none
  - override /optimizer: rmsprop

trainer:
  max_epochs: 1000  # early stopping ends it long before
  min_epoch_steps: 1
  batch_size: 1
  crop: 320
  schedule: constant
  class_weight_power: 0.0
  overlap_weight: 0.0
  frozen_norm_share: 0.0
  clip_value: 0.1
  monitor: val_loss
  patience: 30
