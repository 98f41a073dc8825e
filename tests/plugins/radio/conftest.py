from tests.plugins.editing import crew, show

__all__ = ["crew", "show"]
