mode: offline  # or online
project: shallows
entity: null
