"""Choose what on this laptop feeds an object: one of its type's sources, with its options."""

import asyncio

from live_objects import LiveObject, MusterError, wording
from ui import kit
from ui.context import WindowContext
from ui.dialogs.options import OptionsForm
from ui.jobs import explain

_UNFOLDED_OPTIONS = 4
_OPTIONS_HEIGHT = 380


class SourceDialog(kit.Sheet):
    def __init__(self, context: WindowContext, obj: LiveObject) -> None:
        super().__init__(
            context.window,
            f"Share into “{obj.name}”",
            "The whole team sees it until you stop it or close Muster.",
            width=480,
        )
        self._context = context
        self._object = obj
        self._sources = list(context.team.plugins.sources(obj.type))
        self._job: asyncio.Task[None] | None = None
        self.kinds = kit.drop_down("Source")
        self.kinds.addItems([source.label for source in self._sources])
        self.spec = kit.field("Where from")
        self._browse = kit.button("Browse…", lambda: context.jobs.start(self._pick_file()))
        self.form = OptionsForm()
        self._options = kit.scrolled(kit.column(self.form, kit.STRETCH))
        self._more = kit.tool("ph.sliders", "Options", self._unfold, titled=True)
        where, more = kit.row(self.spec, self._browse), kit.row(self._more, kit.STRETCH)
        self.add(self.kinds, where, more, self._options)
        self.body.addStretch(1)
        self.go = self.offer("Start sharing", self._start)
        self.kinds.currentIndexChanged.connect(self._change_kind)
        self.rejected.connect(lambda: self._job and self._job.cancel())
        if self._sources:
            self._change_kind(0)
        else:
            self.go.setEnabled(False)
            self.complain("No plugin on this laptop has a source for this kind of object.")

    def _change_kind(self, index: int) -> None:
        source = self._sources[index]
        self._browse.setVisible(source.browse)
        self.spec.setText("" if source.browse else source.example)
        self.spec.setPlaceholderText(source.example)
        self.form.ask(source.options)
        folded = len(source.options) > _UNFOLDED_OPTIONS
        self._more.setVisible(folded)
        self._show_options(bool(source.options) and not folded)
        self.complain("")
        self.adjustSize()

    def _unfold(self) -> None:
        self._more.hide()
        self._show_options(True)

    def _show_options(self, shown: bool) -> None:
        for field in self.form.fields.values():
            field.show()  # now, or it is left out of the height
        self._options.setFixedHeight(min(self.form.sizeHint().height(), _OPTIONS_HEIGHT))
        self._options.setVisible(shown)
        self.body.activate()

    async def _pick_file(self) -> None:
        if path := await kit.ask_file(self, "Choose a file to share"):
            self.spec.setText(str(path))

    def _start(self) -> None:
        source, spec = self._sources[self.kinds.currentIndex()], self.spec.text().strip()
        if not spec:
            self.complain(f"Say where to read from, such as {source.example}")
            return

        async def share() -> None:
            try:
                await self._context.team.share(self._object, spec, self.form.values, source)
            except (MusterError, OSError) as error:
                self.complain(wording.without_flags(explain(error), source.options))
                self.go.setEnabled(True)
            else:
                self.accept()

        self.go.setEnabled(False)
        self._job = self._context.jobs.start(share())
