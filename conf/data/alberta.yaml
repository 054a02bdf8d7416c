defaults: [common/keys@_here_, _self_]
name: alberta
_target_: shallows.data.alberta.official_download
note: Alberta River Ice Segmentation Dataset (Singh, Kalke, Loewen and Ray; CC BY).
classes: {water: 0, anchor: 128, frazil: 255}
snap: true  # its grey masks have in-between values
scale: 0.32  # 1 / 3.125
