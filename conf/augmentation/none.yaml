# Centre crops, as they are.
name: none
random_crop: false
flips: false
quarter_turns: false
