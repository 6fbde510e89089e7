"""Judges, metrics, the report, and the builders of data sets and case banks."""
