"""What a tile shows in place of an object whose plugin is not here: which, and how to get it."""

from live_objects import LiveObject
from ui import kit
from ui.context import WindowContext
from ui.dialogs.shared_plugins import ask_to_run


class MissingPlugin(kit.EmptyState):
    def __init__(self, context: WindowContext, obj: LiveObject) -> None:
        review = kit.button("Review…", self._review, kind="primary")
        super().__init__("ph.puzzle-piece", "", "", review)
        self.review, self._context, self._object = review, context, obj
        context.plugins_changed.connect(self._explain)
        self._explain()

    def _explain(self) -> None:
        team, kind = self._context.team, self._object.type
        offered = team.shared_plugins.offering(kind)
        info = self._context.objects.get(self._object.id)
        self.review.setVisible(offered is not None and offered.state != "installed")
        if team.plugins.is_off(kind) or (offered and offered.state == "installed"):
            advice = f"The {kind} plugin is off, or did not load. See Team › Plugins…"
        elif offered and offered.error:
            advice = f"The {offered.name} plugin was not started. {offered.error}"
        elif offered:
            advice = f"{offered.offer} If you agree, it will run with your rights."
        else:
            maker = f", which {info.creator.name} used" if info else ""
            ask = "Install it, or ask an owner to share it."
            if team.me.role == "owner":
                ask = "Share it in Team › Plugins…"
            advice = f"It needs the {kind} plugin{maker}. {ask} Nothing in it is lost."
        self.say(f"This laptop cannot show a “{kind}”", advice)

    def _review(self) -> None:
        if offered := self._context.team.shared_plugins.offering(self._object.type):
            ask_to_run(self._context, offered)
