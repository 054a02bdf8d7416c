about: Frames at other scales, with and without letting the model choose its own.
overrides:
  model: skiff
  data.fold: [0, 1, 2, 3, 4]
  test.shift: [none, "scale:0.5", "scale:2", "scale:3", "scale:2+sharpen:1+noise:6",
    "scale:3+sharpen:1+noise:6", "mosaic:3"]
  test.auto_scale: [false, true]
