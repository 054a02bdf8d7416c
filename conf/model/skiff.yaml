name: skiff
_target_: shallows.models.skiff.Skiff
widths: [32, 48, 64]  # channels at strides 4, 8 and 16
depths: [3, 4]  # blocks at strides 8 and 16
