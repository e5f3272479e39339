"""From a config to tasks: what is missing, what it costs, and how often it is repeated."""
