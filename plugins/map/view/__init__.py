"""The map on a board. `map_view` puts the parts together."""
