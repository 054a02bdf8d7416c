about: Figures 5 and 6 and Table 4 of Sola & Scott (2022), how fast each network learns.
overrides:
  experiment: river_ice_paper
  model: [full_unet, full_dsc_unet, full_lbc_unet, full_dsc_lbc_unet,
    small_unet, small_dsc_unet, small_lbc_unet, small_dsc_lbc_unet, deeplabv3, lraspp, skiff]
  trainer.max_epochs: 80
  trainer.patience: null
  trainer.val_every_steps: 3
