# For sonar frames: finer at the start, and with a wider view, at twice the cost.
name: skiff_wide
_target_: shallows.models.skiff.Skiff
stem: 2  # the stride of the first convolution
kernel: 7
widths: [16, 32, 64, 96]
depths: [2, 3, 4]
