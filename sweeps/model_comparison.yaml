about: Table 1 of Sola & Scott (2022), every network on the paper's protocol.
overrides:
  experiment: river_ice_paper
  model: [full_unet, full_dsc_unet, full_lbc_unet, full_dsc_lbc_unet,
    small_unet, small_dsc_unet, small_lbc_unet, small_dsc_lbc_unet, deeplabv3, lraspp, skiff]
  seed: [0, 1, 2]
