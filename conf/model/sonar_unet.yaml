name: sonar_unet
_target_: shallows.models.sonar_unet.SonarUNet
widths: [16, 32, 64, 128, 256]  # inferred from the paper's file size
dropout: 0.1  # the paper gives no rate
