"""The plot, readout, gauge and table."""
