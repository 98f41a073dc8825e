"""A member as a disc of their colour, with their initial."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton

from live_objects import Member
from ui import kit
from ui.kit import colours


class Avatar(QAbstractButton):
    """Hollow when its member is out of reach, and ringed when checked, that is, followed."""

    def __init__(self, member: Member, *, here: bool) -> None:
        super().__init__()
        self.member = member
        self._here = here
        self.setFixedSize(32, 32)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName(member.name)

    def paintEvent(self, event: QPaintEvent) -> None:
        colour, disc = QColor(self.member.colour), QRectF(self.rect()).adjusted(3, 3, -3, -3)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.isChecked() or self.hasFocus():
                painter.setPen(QPen(colour, 1.5))
                painter.drawEllipse(disc.adjusted(-2.2, -2.2, 2.2, 2.2))
            hollow = QPen(colours["quiet"], 1, Qt.PenStyle.DashLine)
            painter.setPen(Qt.PenStyle.NoPen if self._here else hollow)
            painter.setBrush(colour if self._here else colours["fill"])
            painter.drawEllipse(disc)
            painter.setPen(colours["on_accent" if self._here else "quiet"])
            painter.setFont(kit.font(12, bold=True))
            painter.drawText(
                disc, Qt.AlignmentFlag.AlignCenter, self.member.name.strip()[:1].upper()
            )
