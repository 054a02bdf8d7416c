# @package _global_
# The default recipe, for sonar.
defaults:
  - override /augmentation: sonar

trainer:
  max_epochs: 20
  min_epoch_steps: 200
  batch_size: 6
  crop: 128
