about: The clean-up of masks that Sola & Scott (2022) suggest. It reuses the runs of model_comparison.
overrides:
  experiment: river_ice_paper
  model: [small_lbc_unet, small_dsc_lbc_unet, lraspp, skiff]
  seed: [0, 1, 2]
  test.smooth: [none, gaussian, edge]
