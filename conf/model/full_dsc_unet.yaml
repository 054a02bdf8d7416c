name: full_dsc_unet
_target_: shallows.models.unet.UNet
size: full
block: dsc
