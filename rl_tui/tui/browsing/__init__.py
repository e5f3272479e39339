"""The list of runs that Jobs and History share."""
