"""A chat on paper: a log of times, members and messages."""

from live_objects import Page
from plugins.chat.model import Chat, Message


def draw(chat: Chat, page: Page) -> str:
    messages = chat.messages
    by_id = {message.id: message for message in messages}

    def row(message: Message) -> tuple[str, str, str]:
        text = message.summary
        if message.re and (asked := by_id.get(message.re)):
            text = f"To {asked.author}, {asked.local_time:%H:%M:%S}: {text}"
        return f"{message.local_time:%Y-%m-%d %H:%M:%S %Z}", message.author, text

    order = "Messages are in the order in which they were sent, timed on the team's clock."
    return page.table([("Time", "Member", "Message"), *map(row, messages)]) + page.note(order)
