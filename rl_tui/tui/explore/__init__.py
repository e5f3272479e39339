"""The Explore tab: the form, and the way from an edit to a plot or a run."""
