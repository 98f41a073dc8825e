"""Makes latitudes and longitudes into signed degrees, however the columns hold them."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from live_objects import MusterError, Series
from plugins.feed.names import coordinates, is_no_angle
from plugins.feed.reading.context import ParseContext, excerpt
from plugins.feed.rows import Floats, S


class _Form(NamedTuple):
    meaning: str
    degrees: Callable[[Floats], Floats]
    named: str = "(?!)"  # how a heading says so
    fits: Callable[[float, float], bool] = lambda lat, lon: False  # a typical position, unsigned


def _from_minutes(values: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        degrees, minutes = np.divmod(np.abs(values), 100)
        return np.asarray(np.copysign(np.round(degrees + minutes / 60, 9), values))


def _fits_minutes(lat: float, lon: float) -> bool:
    """No receiver gives whole minutes, so 400 and 500 are something else."""
    sized = 360 < max(2 * lat, lon) <= 18_000 and lat <= 9000
    return sized and max(lat % 100, lon % 100) < 60 and bool(lat % 1 or lon % 1)


def _scaled(per_degree: float) -> Callable[[float, float], bool]:
    return lambda lat, lon: lat % 1 == lon % 1 == 0 and 1e7 <= max(2 * lat, lon) <= 180 * per_degree


_FORMS = {
    "degrees": _Form("degrees", lambda v: v),
    "ddmm": _Form(
        "degrees and minutes run together",
        _from_minutes,
        "ddmm",
        _fits_minutes,
    ),
    "e6": _Form("millionths of a degree", lambda v: v / 1e6, r"e-?6\b", _scaled(1e6)),
    "e7": _Form("ten-millionths of a degree", lambda v: v / 1e7, r"e-?7\b|_i\b", _scaled(1e7)),
    "semicircles": _Form("semicircles", lambda v: np.round(v / 2**31 * 180, 9), "semicircle"),
    "radians": _Form("radians", lambda v: np.round(v / np.pi * 180, 9)),
}
"""The first that a heading names is taken, or else the first that fits."""
_NEGATIVE = re.compile(r"(?:°|deg[a-z]*)?[ _]?(?:S|W|[Ss]outh|[Ww]est)")  # a heading's unit
_SIDE = r"(?:dir(?:ection)?|hem\w*|ref|ind\w*|side)"
_SIDE_NAMES = (
    re.compile(
        rf"(?:.*[ _/.])?(?:n[/_ ]?s(?:[ _]{_SIDE})?|(?:gps)?lat(?:itude)?[ _]?{_SIDE})", re.I
    ),
    re.compile(
        rf"(?:.*[ _/.])?(?:e[/_ ]?w(?:[ _]{_SIDE})?|(?:gps)?lo?n(?:g|gitude)?[ _]?{_SIDE})", re.I
    ),
)
_SIGNS = (
    {"": 0, "n": 1, "north": 1, "s": -1, "south": -1},
    {"": 0, "e": 1, "east": 1, "w": -1, "west": -1},
)


class Coordinates:
    def __init__(self, context: ParseContext) -> None:
        self._context = context
        self._chosen = self._form = context.option("coordinates")
        if self._chosen and self._chosen not in _FORMS:
            raise MusterError(f"--coordinates must be one of {', '.join(_FORMS)}.")
        self._lead_of_degrees = 0  # over positions that cannot be, so a glitch rescales nothing

    def survey(self, piece: Series) -> bool:
        """Whether it has positions that may not be signed degrees."""
        if not (names := _numeric_pair(piece)):
            return False
        lat, lon = (np.abs(piece.columns[name]) for name in names)
        beyond = int(np.count_nonzero((lat > 90) | (lon > 360)))
        self._lead_of_degrees += int(np.count_nonzero((lat > 0) & (lat <= 90) & (lon <= 360)))
        self._lead_of_degrees -= beyond
        units = [piece.units.get(name, "") for name in names]
        if units[0] in ("rad", "radians") and not self._form:
            self._form = self._context.guesses["coordinates"] = "radians"
            self._context.note(
                f"{excerpt(names[0])} and {excerpt(names[1])} were turned from radians to degrees."
            )
        headed = any(map(_NEGATIVE.fullmatch, units))
        return bool(beyond or self._form or headed or _sides(piece, names))

    def in_degrees(self, piece: S) -> S:
        if not (names := _numeric_pair(piece)):
            return piece
        pair = [np.asarray(piece.columns[name], float) for name in names]
        if self._lead_of_degrees < 0 and not self._form:
            self._guess(names, piece.units.get(names[0], ""), *pair)
        if self._form:
            pair = list(map(_FORMS[self._form].degrees, pair))
        for axis, name in enumerate(names):
            if _NEGATIVE.fullmatch(unit := piece.units.get(name, "")):
                self._context.note(f"{excerpt(name)} is in {unit}, so its values are negative.")
                pair[axis] = -np.abs(pair[axis])
        for axis, side in _sides(piece, names).items():
            self._context.note(f"{excerpt(side)} gives {excerpt(names[axis])} its sign.")
            signs = np.array([_sign(axis, letter) or 0 for letter in piece.columns[side]])
            pair[axis] = np.where(signs < 0, -np.abs(pair[axis]), pair[axis])
        if not self._chosen and ((np.abs(pair[0]) > 90) | (np.abs(pair[1]) > 360)).any():
            self._context.note(
                f"Some of {excerpt(names[0])} and {excerpt(names[1])} are beyond 90° and 360°, so "
                "no map will show them. If they are not degrees, use --coordinates."
            )
        return replace(piece, columns={**piece.columns, **dict(zip(names, pair, strict=True))})

    def _guess(self, names: tuple[str, ...], unit: str, lat: Floats, lon: Floats) -> None:
        beyond = ((np.abs(lat) > 90) | (np.abs(lon) > 360)) & np.isfinite(lat) & np.isfinite(lon)
        if not len(rows := np.flatnonzero(beyond)):
            return
        row = rows[np.argsort(lat[rows])[len(rows) // 2]]
        named = (k for k, f in _FORMS.items() if re.search(f.named, f"{names[0]} {unit}", re.I))
        fitting = (k for k, f in _FORMS.items() if f.fits(abs(lat[row]), abs(lon[row])))
        if form := next(named, "") or next(fitting, ""):
            self._form = self._context.guesses["coordinates"] = form
            self._context.note(
                f"{excerpt(names[0])} and {excerpt(names[1])} were read as {_FORMS[form].meaning}: "
                f"{lat[row]:.12g} is {_FORMS[form].degrees(lat[row]):.12g}°. "
                "If that is wrong, use --coordinates."
            )


@lru_cache(maxsize=256)
def _pair(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(coordinates(names))


def _numeric_pair(piece: Series) -> tuple[str, ...]:
    names = _pair(tuple(piece.columns))
    if names and is_no_angle(piece.units.get(names[0], "")):
        return ()
    return () if any(isinstance(piece.columns[name], list) for name in names) else names


def _sign(axis: int, letter: str | None) -> int | None:
    return _SIGNS[axis].get((letter or "").lower())


def _holds_sides(axis: int, letters: list[str | None]) -> bool:
    signs = [_sign(axis, letter) for letter in letters]
    return any(signs) and 10 * signs.count(None) < len(signs)


def _sides(piece: Series, pair: tuple[str, ...]) -> dict[int, str]:
    """The column of N and S, and that of E and W: named so, or each just after its number."""
    texts = {name: values for name, values in piece.columns.items() if isinstance(values, list)}
    if not texts:
        return {}
    order = [*piece.columns, ""]
    after = {axis: order[order.index(name) + 1] for axis, name in enumerate(pair)}
    if all(_holds_sides(axis, texts.get(name, [])) for axis, name in after.items()):
        return after
    return {
        axis: name
        for axis, pattern in enumerate(_SIDE_NAMES)
        for name in filter(pattern.fullmatch, texts)
    }
