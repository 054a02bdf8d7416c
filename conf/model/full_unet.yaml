name: full_unet
_target_: shallows.models.unet.UNet
size: full
block: standard
