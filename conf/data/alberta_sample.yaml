defaults: [common/keys@_here_, _self_]
name: alberta_sample
_target_: shallows.data.folder.labelled_folder
note: A 25-frame sample of the Alberta dataset (Singh, Kalke, Loewen and Ray; CC BY), so not the paper's scores.
classes: {water: 0, anchor: 128, frazil: 255}
camera_scale: 0.35  # already reduced
