"""The questions about a plugin that travels with the team: to run it, share it or withdraw it."""

from collections.abc import Callable

from PySide6.QtCore import Qt

from live_objects._front_end import RIGHTS, SharedPlugin
from ui import kit
from ui.context import WindowContext
from ui.kit.dialogs import accepted


class ConsentDialog(kit.Sheet):
    """Enter does not answer yes."""

    def __init__(self, context: WindowContext, shown: SharedPlugin, decline: Callable[[], None]):
        super().__init__(context.window, f"Run the {shown.name} plugin?", shown.offer, width=500)
        scope = "It is used in this team only. You will be asked again about any other version."
        groups = " ".join(shown.sha256[at : at + 8] for at in range(0, 64, 8))
        facts = kit.label(f"{shown.package} {shown.version}, SHA-256\n{groups}", tone="quiet")
        facts.setFont(kit.font(11))
        facts.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.add(kit.label(RIGHTS, wrap=True), kit.label(scope, wrap=True), facts)
        self.buttons.addWidget(later := kit.button("Not now", self.reject))
        if shown.state == "offered":
            self.buttons.addWidget(no := kit.button("Decline", decline))
            no.clicked.connect(self.reject)
        self.buttons.addWidget(kit.button("Run it", self.accept, kind="danger"))
        later.setFocus()


def ask_to_run(context: WindowContext, shown: SharedPlugin) -> None:
    shared = context.team.shared_plugins

    def decline() -> None:
        with context.jobs.reporting():
            shared.decline(shown.package)

    async def ask() -> None:
        if await accepted(ConsentDialog(context, shown, decline)):
            with context.jobs.showing(f"Fetching the {shown.name} plugin"):
                await shared.accept(shown)

    context.jobs.start(ask())


async def ask_to_share(context: WindowContext) -> None:
    path = await kit.ask_file(context.window, "Share a plugin", "Python wheels (*.whl)")
    consequence = (
        "It runs on this laptop at once, with your rights. It is offered to teammates in your "
        "name, and runs on the laptop of each one who agrees."
    )
    if path and await kit.confirm(context.window, "Share this plugin?", consequence, "Share"):
        await context.team.shared_plugins.share(path)


async def ask_to_withdraw(context: WindowContext, shown: SharedPlugin) -> None:
    consequence = (
        "It stops on every laptop, and its objects show a placeholder. Nothing in them is lost. "
        "If it is shared again, everybody is asked again."
    )
    if await kit.confirm(context.window, f"Withdraw {shown.name}?", consequence, "Withdraw"):
        context.team.shared_plugins.withdraw(shown.package)
