"""Wikipedia: online, as a Kiwix ZIM file, or as JSONL."""
