"""Qt pieces that views share. It is the only part of `ui` that plugins import."""
