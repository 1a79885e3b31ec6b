"""How the items of a round or a sheet were chosen.

A study keeps each draw as a record. People rename sheets, mail them, split them and save them in other
formats, and only the cells survive all that. So each row of a sheet carries its draw in the column
`sample_draw`, and its chance, inverted, in `sample_weight`. Only the draw's members are too many for a cell.
"""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Self, get_args
from urllib.parse import parse_qs, urlencode

from xxhash import xxh32_intdigest

from newscoder.core.document import id_key

if TYPE_CHECKING:  # the help of the commands reads this module, and imports nothing heavy
    import numpy as np

Purpose = Literal["validation", "training", "pilot", "review"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
RANDOM_PURPOSES = ("validation", "pilot")
"""These give probability samples. The others pick the items that the model doubts."""

WEIGHT, PURPOSE, DRAW = DRAW_COLUMNS = ("sample_weight", "sample_purpose", "sample_draw")

_HASH = "<u4"
_LISTS = ("where", "known_ids", "after")
_NUMBERS = ("size", "scope", "population", "known", "reviewed", "checksum")


@dataclass(frozen=True, kw_only=True)
class Draw:
    name: str
    """The same in every row of one draw, and in no other."""
    purpose: Purpose
    size: int
    """How many items were drawn."""
    scope: int
    """How many items its stratum has: those that met `where`, and that no draw in `after` stands for."""
    population: int
    """How many of those it stands for: all but the items of other sheets, which it passed over."""
    where: tuple[str, ...] = ()
    known: int = 0
    """How many of the items passed over belong to no random sample."""
    reviewed: int = 0
    """How many of those the model had not learned from. After a review, they are its hardest."""
    known_ids: tuple[str, ...] = ()
    """One of those from each sheet, which shows later whether that sheet was given."""
    after: tuple[str, ...] = ()
    """The names of the earlier draws, if this one is from the texts that were added since."""
    checksum: int = 0
    """The sum of the `id_hashes` of its stratum, by which that is known again in a larger archive."""
    last_date: str = ""
    """That of the newest item of its stratum."""
    members: bytes = field(default=b"", compare=False, repr=False)
    """The items of its stratum, as `members_of` packs them. Only a random sample has them."""

    def holds(self, hashes: "np.ndarray") -> "np.ndarray":
        """Mark those of the `id_hashes` that are among its members."""
        import numpy as np

        return np.isin(hashes, np.frombuffer(self.members, _HASH))

    def to_dict(self) -> dict[str, Any]:
        """Give what JSON can hold."""
        return asdict(self) | {"members": b64encode(self.members).decode()}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        lists = {name: tuple(stored.get(name, ())) for name in _LISTS}
        return cls(**{**stored, **lists, "members": b64decode(stored.get("members", ""))})


def id_hashes(ids: Iterable[str]) -> "np.ndarray":
    """Give a number for each id. Stored draws hold these, so the hash must never change."""
    import numpy as np

    return np.fromiter((xxh32_intdigest(id_key(name).encode()) for name in ids), _HASH)


def members_of(ids: Iterable[str]) -> bytes:
    hashes = id_hashes(ids)
    hashes.sort()
    return hashes.tobytes()


def outside_of(draws: Iterable[Draw], ids: Iterable[str]) -> "np.ndarray":
    """Mark the items that are members of none of the draws, and so need a sample of their own."""
    import numpy as np

    return ~np.isin(id_hashes(ids), np.frombuffer(b"".join(draw.members for draw in draws), _HASH))


@dataclass(frozen=True)
class DrawnRow:
    """The content of one cell of `sample_draw`."""

    draw: Draw
    number: int
    """The row's place in the order of the draw, from 1."""
    skipped: tuple[str, ...] = ()
    """The ids that would have been picked just before it, had they not been in a random sample."""

    def __str__(self) -> str:
        facts = {**vars(self.draw), "members": None, "row": self.number, "skipped": self.skipped}
        return urlencode({key: value for key, value in facts.items() if value}, doseq=True)

    @classmethod
    def parse(cls, cell: str) -> Self:
        """Raise `ValueError` if the cell is damaged."""
        facts = parse_qs(cell.strip())
        stored: dict[str, Any] = {name: int(facts[name][0]) for name in _NUMBERS if name in facts}
        stored |= {name: facts[name] for name in _LISTS if name in facts}
        stored |= {name: facts[name][0] for name in ("name", "purpose", "last_date") if name in facts}
        required = {"name", "size", "scope", "population", "row"}
        if stored.get("purpose") not in PURPOSES or not required <= facts.keys():
            raise ValueError(cell)
        return cls(Draw.from_dict(stored), int(facts["row"][0]), tuple(facts.get("skipped", ())))


@dataclass(frozen=True)
class DrawnItem:
    id: str
    weight: float | None = None
    """How many items it stands for, in a random sample."""
    passed_over: tuple[str, ...] = ()
    """As `DrawnRow.skipped`."""


@dataclass(frozen=True)
class Drawn:
    """A draw with its items, in the order in which people should code them. The first has the number 1."""

    draw: Draw
    items: tuple[DrawnItem, ...]
