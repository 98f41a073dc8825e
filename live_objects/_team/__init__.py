"""A team as scripts, plugins and the window see it."""
