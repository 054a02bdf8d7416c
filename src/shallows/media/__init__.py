"""Images to arrays, and masks back to files."""
