# @package _global_
# The protocol in the text of Christensen, Mogensen and Ravn (2020).
defaults:
  - override /model: sonar_unet
  - override /augmentation: sonar_paper
  - override /optimizer: radam

trainer:
  max_epochs: 100
  min_epoch_steps: 1
  batch_size: 4
  crop: 128  # the width of the paper's input; it gives no size for its crops
  schedule: constant
  class_weight_power: 0.0
  overlap_weight: 0.0
  frozen_norm_share: 0.0
  monitor: val_loss
