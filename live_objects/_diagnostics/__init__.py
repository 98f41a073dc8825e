"""The network check, and session logs as rows for the review."""
