# As in Christensen, Mogensen and Ravn (2020).
name: radam
_target_: torch.optim.RAdam
lr: 5.0e-5
betas: [0.9, 0.999]
weight_decay: 0.0
