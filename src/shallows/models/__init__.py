"""Plain ``nn.Module``s, from tensors to logits.

The contract: a network's constructor takes ``in_channels`` and ``classes``; its ``forward`` maps
normalised ``(N, C, H, W)`` to ``(N, classes, H / s, W / s)`` logits. It may set ``multiple`` (what
H and W must divide by) and ``output_stride`` (s), which default to 1; ``min_side``; and
``raw_pixels = True`` to be given levels 0-255 instead.
"""
