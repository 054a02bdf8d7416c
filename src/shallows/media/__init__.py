"""Images, video and sonar recordings to timestamped frames, and back to files."""
