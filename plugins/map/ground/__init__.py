"""What lies under a map's features, and the ways in which it gets there."""
