"""Plain ``nn.Module``s, from tensors to logits. Their contract is in docs/models.md."""
