"""Each kind of thing that can be shared as video."""
