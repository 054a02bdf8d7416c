name: field
random_crop: true
flips: true
quarter_turns: true
