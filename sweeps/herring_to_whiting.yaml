about: The sonar paper's test of generalisation. Validation is on the fish trained on, and test on scattered whiting.
overrides:
  experiment: fish
  data.sonar: [moving, fixed]
  data.fish.train: [herring, whiting, mixed]
  data.fish.test: whiting
