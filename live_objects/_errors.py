"""Failures that a user can act on. Their messages are shown as they are."""


class MusterError(Exception):
    """Something went wrong, and the message says what to do about it."""


class NotFound(MusterError, LookupError):
    """No team, member, object or type goes by that name."""


class NotAllowed(MusterError):
    """This member's role does not allow it."""


class LimitExceeded(MusterError):
    """Something is larger than Muster accepts."""


class Malformed(MusterError):
    """Bytes from a peer or a file are not what they claim to be."""


class NoMajority(MusterError):
    """Too few voters are in reach to agree on anything. The command had no effect."""


class Undecided(MusterError):
    """The voters were lost in the middle of a vote. The command may yet take effect."""


class Ambiguous(MusterError):
    """A name fits several objects or members. The message gives their ids."""
