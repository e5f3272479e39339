"""What every pane builds on: safe text, keys, dialogs and background work."""
