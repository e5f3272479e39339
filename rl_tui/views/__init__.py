"""Results as tables, terminal plots and figure files, shared by the commands and the app."""
