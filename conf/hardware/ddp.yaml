defaults: [auto, _self_]
devices: all  # every GPU, or two processes on a CPU
