"""A second file, read and prepared as the training data is, on which fits are tested."""
