about: Five-fold cross-validation; overlapping frames stay in one fold.
overrides:
  experiment: river_ice_paper
  model: [full_unet, small_dsc_lbc_unet, lraspp, skiff]
  data.fold: [0, 1, 2, 3, 4]
