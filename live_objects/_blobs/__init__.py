"""Files, named by their hashes and fetched in chunks from any holder."""
