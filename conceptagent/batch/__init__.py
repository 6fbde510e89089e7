"""Solves a file of rows into another, and goes on where it stopped."""
