about: Section 4.2 of Sola & Scott (2022), with and without flipped random crops.
overrides:
  experiment: river_ice_paper
  model: [small_unet, small_dsc_lbc_unet, lraspp, skiff]
  augmentation: [none, paper]
  seed: [0, 1, 2]
