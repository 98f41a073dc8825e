"""Turns what instruments write, in files or line by line, into series."""
