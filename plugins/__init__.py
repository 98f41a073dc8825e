"""The built-in object types, one folder each, found through entry points."""
