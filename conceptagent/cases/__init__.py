"""The case bank and its retrieval."""
