"""From samples as they are stored to a pool of features."""
