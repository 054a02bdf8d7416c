name: small_lbc_unet
_target_: shallows.models.unet.UNet
size: small
block: lbc
sparsity: 0.8  # the share of each frozen kernel that is not zero
