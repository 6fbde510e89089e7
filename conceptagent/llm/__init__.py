"""One small chat-model protocol, its back ends and the cache."""
