name: full_dsc_lbc_unet
_target_: shallows.models.unet.UNet
size: full
block: dsc_lbc
sparsity: 0.8  # the share of each frozen kernel that is not zero
