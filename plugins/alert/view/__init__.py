"""The Alerts tile and its dialogs."""
