"""Invites, and the pre-auth channel by which a peer comes by the team's key."""
