defaults: [common/keys@_here_, _self_]
name: folder
_target_: shallows.data.folder.labelled_folder
