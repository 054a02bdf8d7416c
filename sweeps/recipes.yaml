about: The gain from the architecture, apart from the gain from the recipe.
overrides:
  experiment: [river_ice_paper, fast]
  model: [skiff, small_dsc_lbc_unet]
  data.fold: [0, 1, 2, 3, 4]
