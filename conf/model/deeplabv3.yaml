name: deeplabv3
_target_: shallows.models.baselines.MobileNet
head: deeplabv3
pretrained: true  # ImageNet, downloaded once from huggingface.co
peak_lr: 0.001  # for Muon and AdamW; more would wipe out the pretrained features
