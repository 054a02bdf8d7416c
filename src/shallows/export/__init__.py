"""A run to a deployable file."""
