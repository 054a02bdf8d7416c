# Orthogonalised steps for small kernels, and AdamW for the rest.
defaults: [adamw, _self_]
name: muon
_target_: shallows.training.muon.Muon
weight_decay: 0.05
