"""A timed log of messages and attachments, in the same causal order on every laptop."""

from live_objects import Plugin, Reader, View, Writer
from plugins.chat.model import Chat

plugin = Plugin(
    types=[Chat],
    views=[View("chat", "Chat", "plugins.chat.view:ChatView", paper="plugins.chat.printing:draw")],
    # Scores below the file plugin's, so it is chosen only for a file that is dropped on a chat.
    readers=[
        Reader("chat", "Attachment", "plugins.chat.files:read", fits=lambda name, head: 0.001)
    ],
    writers=[
        Writer("chat", "text", ".txt", "plugins.chat.files:write_text"),
        Writer("chat", "csv", ".csv", "plugins.chat.files:write_csv"),
    ],
)
