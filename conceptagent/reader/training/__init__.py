"""Trains the reader that ships. Needs the `training` extra."""
