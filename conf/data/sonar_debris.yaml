defaults: [common/keys@_here_, _self_]
name: sonar_debris
_target_: shallows.data.folder.labelled_folder
note: Marine Debris FLS frames (Singh and Valdenegro-Toro); objects in a tank, not fish, so not the paper's scores.
classes: {background: [0, 11], target: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]}  # 11 is the tank's wall
sonar: moving
channels: 1
scale: 0.5
size: [320, 128]
