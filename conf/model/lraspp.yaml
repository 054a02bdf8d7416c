name: lraspp
_target_: shallows.models.baselines.MobileNet
head: lraspp
pretrained: true  # ImageNet, downloaded once from huggingface.co
peak_lr: 0.001  # for Muon and AdamW; more would wipe out the pretrained features
