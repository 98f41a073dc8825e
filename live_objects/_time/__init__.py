"""The team's clock."""
