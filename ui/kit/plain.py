"""Users' text, made ready for the places where Qt would take it for markup."""

import html

from live_objects import wording


def tooltip(text: str) -> str:
    """Tooltips guess at markup, so a name such as "<img src=…>" has to be escaped."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text)}</p>" if text else ""


def caption(text: str, most: int = 40) -> str:
    """Text for a button, tab or menu item, where "&" would mark a shortcut."""
    return wording.shortened(text, most).replace("&", "&&")
