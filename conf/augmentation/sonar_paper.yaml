# Christensen, Mogensen and Ravn (2020).
name: sonar_paper
random_crop: true
flips: true
rotation_deg: 20
slide: 0.2
