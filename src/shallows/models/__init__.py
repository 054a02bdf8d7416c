"""Plain ``nn.Module``s, from tensors to logits.

The contract: a network's constructor takes ``in_channels`` and ``classes``; its ``forward`` maps
normalised ``(N, C, H, W)`` to ``(N, classes, H / s, W / s)`` logits. It may set ``multiple`` (what
H and W must divide by) and ``output_stride`` (s); both default to 1.
"""
