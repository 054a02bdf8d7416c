defaults: [common/keys@_here_, _self_]
name: folder
scale: null  # 1; or with init, the scale that those weights take for these images
_target_: shallows.data.folder.labelled_folder
