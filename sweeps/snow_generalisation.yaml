about: Table 2 of Sola & Scott (2022), networks trained without snow and scored in it.
overrides:
  experiment: river_ice_paper
  model: [full_unet, full_dsc_unet, full_lbc_unet, full_dsc_lbc_unet,
    small_unet, small_dsc_unet, small_lbc_unet, small_dsc_lbc_unet, deeplabv3, lraspp, skiff]
  seed: [0, 1, 2]
  data.snow.test: [0, 1]
