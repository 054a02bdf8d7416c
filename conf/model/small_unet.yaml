name: small_unet
_target_: shallows.models.unet.UNet
size: small
block: standard
