"""From results to a summary, with its verdicts."""
