defaults:
  - _self_
  - model: small_dsc_lbc_unet
  - data: generated
  - augmentation: field
  - optimizer: adamw
  - hardware: auto
  - logger: wandb
  - experiment: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
init: null  # a run folder to fine-tune from
output_dir: outputs

trainer:
  max_epochs: 8
  min_epoch_steps: 50  # a small dataset is passed over several times in an epoch
  batch_size: 4
  crop: 96
  schedule: one_cycle  # or constant
  class_weight_power: 0.3  # classes weigh (1 / their share) ** this; 0 is unweighted
  clip_value: null  # clip each gradient element to this
  monitor: val_miou  # or val_loss: chooses the epoch whose weights are kept
  patience: null  # stop after this many epochs without a new best
  val_every_steps: null  # default: once an epoch

test:
  enabled: true  # false leaves the test images unscored, for a search
  smooth: none  # or gaussian, edge

hydra:
  output_subdir: null
  sweep:
    subdir: .
