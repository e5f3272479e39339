"""What the app knows apart from its widgets: the session being edited, and the runs."""
