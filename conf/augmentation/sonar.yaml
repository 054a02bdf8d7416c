# What differs between sonar frames. Shadows point away from the sonar, so none is turned over.
name: sonar
random_crop: true
flips: sideways
rotation_deg: 15  # up to this, either way
slide: 0.0  # crops move by up to this share of their side, past the frame's edge
class_crops: 0.5
paste: 0.5  # a crop also gets the targets of so many others, on average
shifts:
  scale: [0.8, 0.7, 1.4]
  exposure: [0.8, 0.65, 1.4]
  gamma: [0.4, 0.75, 1.35]
  noise: [0.2, 1, 8]
