"""Carries sealed datagrams to peers that cannot be reached directly. See docs/sites.md."""
