"""The Plot pane, which every tab has."""
