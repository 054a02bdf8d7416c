about: The share of the frozen ternary kernels that is not zero.
overrides:
  experiment: river_ice_paper
  model: [small_lbc_unet, small_dsc_lbc_unet]
  model.sparsity: [0.12, 0.25, 0.5, 0.8, 1.0]
  seed: [0, 1, 2]
