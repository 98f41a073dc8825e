"""The video tile."""
