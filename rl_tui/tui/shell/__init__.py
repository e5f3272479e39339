"""The app itself: its screen, its themes, and how it starts and ends."""
