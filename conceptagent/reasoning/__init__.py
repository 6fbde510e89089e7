"""CR-LLM's routes, its controller, the cascade and the baselines."""
