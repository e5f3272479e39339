"""Run folders, the runner and its executors."""
