name: adamw
_target_: torch.optim.AdamW
lr: ${oc.select:model.peak_lr,0.007}
weight_decay: 0.01
fused: true
