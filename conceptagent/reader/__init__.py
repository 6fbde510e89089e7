"""The embedded model, the concept hierarchy and their training."""
