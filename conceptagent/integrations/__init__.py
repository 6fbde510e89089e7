"""Thin layers over `Agent` for other tools. Each needs its extra."""
