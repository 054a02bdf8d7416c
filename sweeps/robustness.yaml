about: Scores under what field cameras do to a picture. Each model is trained once.
overrides:
  model: [skiff, small_dsc_lbc_unet, smp]
  data.fold: [0, 1, 2, 3, 4]
  test.shift: [none, "exposure:0.5", "exposure:1.25", "white_balance:0.08", "white_balance:-0.08",
    "tint:0.04", "gamma:1.3", "haze:0.3", "blur:1.5", "sharpen:1", "noise:8", "jpeg:30",
    "scale:0.5", "scale:2"]
