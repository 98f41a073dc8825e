"""A PDF: a file whose pages are shown, and whose text is searched."""
