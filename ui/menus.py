"""The menu bar, and the menus of a tile, a wire, a board and a listed object."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar

from live_objects import LiveObject, Wire
from live_objects._front_end import INKS
from ui import kit
from ui.board.tile import TileItem
from ui.board.wire_sheet import examine
from ui.board.wires import WireItem
from ui.boards import Boards
from ui.commands import Commands
from ui.context import WindowContext
from ui.dialogs.source import SourceDialog
from ui.exporting import export
from ui.kit.theme import apply_chosen_theme
from ui.sidebar import palette_types
from ui.toolbox import colour_name, swatch

_THEMES = {"system": "Follow the desktop", "light": "Light", "dark": "Dark"}
_NEAREST = 20  # tiles offered as the end of an arrow


class Menus:
    def __init__(self, context: WindowContext, boards: Boards, commands: Commands) -> None:
        self._live, self._boards, self._commands = context, boards, commands

    @property
    def _context(self) -> WindowContext:
        return self._boards.context

    def build_bar(self, bar: QMenuBar) -> None:
        team = self._list(bar.addMenu("&Team"), "invite people trash - record check_record review")
        self._list(team, "- network doctor plugins -")
        self.keep_fresh(team.addMenu("&Switch team"), self.fill_teams)
        self._list(team, "- quit")
        board = bar.addMenu("&Board")
        self.keep_fresh(board.addMenu("&Add"), self._fill_types)
        self.keep_fresh(board.addMenu("&Draw"), self._fill_tools)
        self._list(
            board, "add_files - new_board starters rename_board copy_board save_board trash_board"
        )
        self._list(board, "- lock_board print_board")
        self.keep_fresh(board.addMenu(kit.icon("ph.export"), "&Export"), self._fill_board_exports)
        self._list(board, "- next_board last_board")
        self._list(bar.addMenu("&Edit"), "undo redo - cut copy paste all - search")
        self.keep_fresh(bar.addMenu("T&ile"), self._fill_tile)
        view = self._list(bar.addMenu("&View"), "zoom_in zoom_out actual_size fit fit_selection")
        self._list(view, "- replay live - next_unseen - snap sidebar full_screen")
        self.keep_fresh(view.addMenu("&Theme"), self._fill_themes)
        self._list(bar.addMenu("&Help"), "help about")

    def keep_fresh(self, menu: QMenu, fill: Callable[[QMenu], None]) -> None:
        def refill() -> None:
            for child in menu.findChildren(QMenu):
                child.deleteLater()
            for action in menu.actions():
                if action.parent() is not menu:  # PySide's `clear` would take it from its view
                    menu.removeAction(action)
            menu.clear()
            fill(menu)

        menu.aboutToShow.connect(refill)

    def fill_teams(self, menu: QMenu) -> None:
        for team in self._context.profile.teams():
            switch = partial(self._commands.open_team, team.id)
            here = team.id == self._context.team.id
            self._item(menu, team.name, (lambda: None) if here else switch, checked=here)
        self._list(menu, "- new_team")

    def for_selection(self, at: QPoint) -> None:
        menu = self._popup()
        if self._commands.page.stage.chosen:
            self._fill_tile(menu)
        else:
            self._fill_types(menu.addMenu(kit.icon("ph.plus"), "Add"), at)
            self._fill_tools(menu.addMenu(kit.icon("ph.scribble-loop"), "Draw"))
            self._list(menu, "add_files paste - all fit")
        menu.popup(at)

    def for_views(self, at: QPoint) -> None:
        menu = self._popup()
        self._fill_views(menu, self._commands.page.stage.selection[0])
        menu.popup(at)

    def for_wire(self, item: WireItem) -> None:
        self._commands.perform(partial(self._examine, item.wire, item.owner))

    async def _examine(self, wire: Wire, target: LiveObject) -> None:
        await examine(self._context, self._commands.page.edit, wire, target)

    def for_board(self, at: QPoint) -> None:
        self._list(self._popup(), "rename_board copy_board save_board trash_board").popup(at)

    def for_object(self, id: str, at: QPoint) -> None:
        menu, commands = self._popup(), self._commands
        for text, icon, act in (
            ("Put on this board", "ph.plus", lambda: commands.page.edit.place_all([id])),
            ("Rename…", "ph.pencil-simple", lambda: commands.rename_object(id)),
            ("Move to trash", "ph.trash", lambda: commands.page.edit.trash([id])),
        ):
            self._item(menu, text, act, icon).setEnabled(self._context.can_edit)
        self._add_exports(menu, id)
        menu.popup(at)

    def _fill_tile(self, menu: QMenu) -> None:
        page = self._boards.page
        tiles = list(page.stage.selection) if page else []
        self._commands.word_locks()
        if page and page.stage.shapes.selection and not tiles:
            self._fill_shapes(menu)
            return
        if page and len(tiles) == 1:
            tile = tiles[0]
            if tile.body and tile.body.view:
                menu.addActions(tile.body.view.actions())
            if tile.object_id in self._context.crashes.left_out:
                again = partial(self._context.crashes.show_again, tile.object_id)
                self._item(menu, "Show again", again, "ph.eye")
            menu.addSeparator()
            if tile.look.view:
                self._fill_views(menu.addMenu(kit.icon("ph.eye"), "Show as"), tile)
            self._add_inputs(menu, tile)
            if tile.body and tile.body.has_history:
                self._item(menu, "History…", tile.body.show_history, "ph.clock-counter-clockwise")
            self._add_exports(menu, tile.object_id)
        self._list(menu, "- comment maximise rename duplicate front lock")
        self._add_arranging(menu)
        others = [info for info in self._context.boards if info.id != self._boards.current]
        if page and tiles and others and self._context.can_edit:
            send = menu.addMenu(kit.icon("ph.arrow-square-out"), "Move to board")
            for info in others:
                move = partial(page.edit.send, tiles, info.id)
                self._item(send, self._context.title(info.id), move)
        self._list(menu, "- remove discard")

    def _fill_shapes(self, menu: QMenu) -> None:
        shapes = self._commands.page.stage.shapes.selection
        if len(shapes) == 1 and shapes[0].drawn.kind != "stroke":
            reword = self._commands.page.rename
            self._item(menu, "Edit the words", reword, "ph.pencil-simple").setEnabled(
                self._context.can_edit
            )
        self._add_colours(menu)
        self._add_arranging(self._list(menu, "duplicate"))
        self._list(menu, "- remove")

    def _fill_tools(self, menu: QMenu) -> None:
        self._list(menu, "heading frame arrow - pen eraser")
        self._add_colours(menu)

    def _add_colours(self, menu: QMenu) -> None:
        if (page := self._boards.page) and self._context.can_edit:
            inks = menu.addMenu(kit.icon("ph.palette"), "Colour")
            for ink in INKS:
                choose = partial(page.canvas.tools.set_colour, ink)
                self._item(inks, colour_name(ink), choose).setIcon(swatch(ink))

    def _add_arranging(self, menu: QMenu) -> None:
        if not (page := self._boards.page) or not self._context.can_edit:
            return
        tiles = page.stage.selection
        if len(page.stage.chosen) > 1:
            ways = "align_left align_centre align_right - align_top align_middle align_bottom"
            align = self._list(menu.addMenu(kit.icon("ph.align-left"), "Align"), ways)
            self._list(align, "- space_across space_down")
            self._list(menu, "frame" if tiles else "")
        elif tiles and len(page.stage.tiles) > 1:
            middle, towards = tiles[0].frame.center(), menu.addMenu("Arrow to")
            towards.setIcon(kit.icon("ph.arrow-up-right"))
            others = [tile for tile in page.stage.tiles.values() if tile is not tiles[0]]
            others.sort(key=lambda tile: (tile.frame.center() - middle).manhattanLength())
            for other in others[:_NEAREST]:
                join = partial(page.canvas.tools.join, tiles[0].id, other.id)
                self._item(towards, other.look.title, join)

    def _fill_board_exports(self, menu: QMenu) -> None:
        if board := self._boards.current:
            for writer in self._context.team.plugins.writers("board"):
                save = partial(export, self._context, board, writer)
                self._item(menu, f"As {writer.format} ({writer.suffix})…", save)

    def _fill_views(self, menu: QMenu, tile: TileItem) -> None:
        stage, edit = self._commands.page.stage, self._commands.page.edit
        for view in stage.views_of(tile):
            choose = partial(edit.set_view, tile, view.label)
            self._item(menu, view.label, choose, checked=view.label == tile.look.view)

    def _add_inputs(self, menu: QMenu, tile: TileItem) -> None:
        """Sources and wires, so that both can be had without dragging."""
        stage, edit = self._commands.page.stage, self._commands.page.edit
        obj = stage.objects.get(tile.object_id)
        if obj and (named := [wire for wire in obj.wires if self._context.title(wire.source)]):
            examine = menu.addMenu(kit.icon("ph.funnel"), "Examine the wire from")
            for wire in named:
                source = self._context.title(wire.source)
                self._item(examine, f"{source}…", partial(self._examine, wire, obj))
        if obj is None or not self._context.can_edit:
            return
        if self._context.team.plugins.sources(obj.type):
            choose = partial(SourceDialog, self._context, obj)
            self._item(menu, "Share from this laptop…", lambda: choose().open(), "ph.broadcast")
        fitting = [o for o in stage.objects.values() if o is not obj and o.misfit(obj) is None]
        if fitting := [o for o in fitting if o.id in self._context.objects]:
            into = menu.addMenu(kit.icon("ph.link"), "Wire into")
            for target in fitting:
                self._item(into, self._context.title(target.id), partial(edit.wire, obj, target))
        if obj.wires:
            remove = menu.addMenu(kit.icon("ph.link-break"), "Remove the wire from")
            for wire in obj.wires:
                source = self._context.title(wire.source) or "An object that is gone"
                self._item(remove, source, partial(edit.unwire, wire, obj))

    def _add_exports(self, menu: QMenu, id: str) -> None:
        exports = menu.addMenu(kit.icon("ph.export"), "Export")
        for writer in self._context.team.plugins.writers(self._live.objects[id].type):
            text = f"As {writer.format} ({writer.suffix})…" if writer.suffix else "As it is…"
            self._item(exports, text, partial(export, self._context, id, writer))
        link = partial(export, self._context, id, None)
        self._item(exports, "As a live link for teammates (.live)…", link)

    def _fill_types(self, menu: QMenu, screen: QPoint | None = None) -> None:
        def add(type: str) -> None:
            canvas = self._commands.page.canvas
            at = None if screen is None else canvas.mapToScene(canvas.mapFromGlobal(screen))
            self._commands.page.edit.create(type, at)

        for kind in palette_types(self._context):
            item = self._item(menu, kind.label, partial(add, kind.type), kind.icon)
            item.setEnabled(self._context.can_edit)

    def _fill_themes(self, menu: QMenu) -> None:
        settings = self._context.profile.settings

        def choose(name: str) -> None:
            settings["window.theme"] = name
            apply_chosen_theme(settings)

        for name, text in _THEMES.items():
            chosen = settings.get("window.theme", "system") == name
            self._item(menu, text, partial(choose, name), checked=chosen)

    def _popup(self) -> QMenu:
        menu = QMenu(self._context.window)
        menu.aboutToHide.connect(menu.deleteLater)
        return menu

    def _list(self, menu: QMenu, names: str) -> QMenu:
        for name in names.split():
            if name == "-":
                menu.addSeparator()
            else:
                menu.addAction(self._commands.actions[name])
        return menu

    def _item(
        self,
        menu: QMenu,
        text: str,
        act: Callable[[], object],
        icon: str = "",
        checked: bool | None = None,
    ) -> QAction:
        action = menu.addAction(kit.caption(text, 60))
        action.setCheckable(checked is not None)
        action.setChecked(bool(checked))
        if icon:
            action.setIcon(kit.icon(icon))
        action.triggered.connect(lambda: self._commands.perform(act))
        return action
