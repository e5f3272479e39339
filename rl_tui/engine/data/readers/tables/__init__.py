"""Tables of any format: libraries parse them, and `roles.py` decides what each column is."""
