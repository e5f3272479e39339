"""The distribution of margins, on the training samples and on fresh ones."""
