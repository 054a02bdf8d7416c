# Fish are small, so they are never resampled: only mirrored, and dimmed or brightened.
name: fish
random_crop: true
flips: true
class_crops: 0.8
shifts:
  exposure: [0.5, 0.7, 1.3]
