"""The window's dialogs. None blocks: each is opened, and then awaited or left to itself."""
