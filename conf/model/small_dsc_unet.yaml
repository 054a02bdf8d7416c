name: small_dsc_unet
_target_: shallows.models.unet.UNet
size: small
block: dsc
