"""The one exception that users are meant to read."""


class AnalysisError(Exception):
    """An expected failure, in plain words, with what to do about it."""
