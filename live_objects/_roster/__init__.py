"""Who is in the team: identities, signed records, and the key that follows from them."""
