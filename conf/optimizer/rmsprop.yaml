# As in Sola & Scott (2022).
name: rmsprop
_target_: torch.optim.RMSprop
lr: 1.0e-4
momentum: 0.9
weight_decay: 1.0e-8
