# What differs between sonar frames. Shadows point away from the sonar, so none is turned over.
name: sonar
random_crop: true
flips: sideways
rotation_deg: 15  # up to this, either way
slide: 0.1  # crops move by up to this share of their side, past the frame's edge
paste: 0.9  # the chance that a crop also gets the targets of another
shifts:
  scale: [0.8, 0.7, 1.4]
  exposure: [0.8, 0.65, 1.4]
  gamma: [0.4, 0.75, 1.35]
  noise: [0.2, 1, 8]
