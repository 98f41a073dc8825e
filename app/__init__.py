"""The command line, the demo, and putting the parts together."""
