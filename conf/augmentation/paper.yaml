# @package _global_
# Sola & Scott (2022), section 4.2: flipped random crops of images that are not reduced.
augmentation:
  name: paper
  random_crop: true
  flips: true
  quarter_turns: false
data:
  scale: 1.0
