name: smp
_target_: shallows.models.baselines.Smp
arch: unet
encoder: tu-resnet18.a1_in1k
pretrained: true  # ImageNet, downloaded once from huggingface.co
peak_lr: 0.001  # for Muon and AdamW; more would wipe out the pretrained features
