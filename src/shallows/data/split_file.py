"""``split.csv``: ``image,split[,group]``, as editors and spreadsheets save it."""

from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from shallows.data.samples import SPLITS
from shallows.errors import ShallowsError, some_of
from shallows.progress import say
from shallows.text_files import read_table

SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


class Row(NamedTuple):
    split: str
    group: str


def read_split_file(path: Path, stems: list[str]) -> dict[str, Row]:
    """The row of every image in ``stems``."""
    known = set(stems)
    by_lower_case = {stem.casefold(): stem for stem in stems}
    rows: dict[str, Row] = {}
    for line, cells in read_table(path, ("image", "split")):
        name = cells.get("image", "").replace("\\", "/").removeprefix("./").removeprefix("images/")
        names = (name.removesuffix(PurePosixPath(name).suffix), name)
        exact = [n for n in names if n in known]
        stem = next(filter(None, [*exact, *(by_lower_case.get(n.casefold()) for n in names)]), None)
        split = cells.get("split", "").lower()
        split = SPELLINGS.get(split, split)
        if stem is None:
            raise ShallowsError(f"{path}, line {line}: there is no image '{name}' in images/")
        if split not in SPLITS:
            raise ShallowsError(
                f"{path}, line {line}: the split '{split}' is not train, val or test"
            )
        row = Row(split, cells.get("group", "").casefold())
        if rows.setdefault(stem, row) != row:
            raise ShallowsError(f"{path}, line {line}: '{name}' is listed twice, differently")
    if missing := [stem for stem in stems if stem not in rows]:
        raise ShallowsError(
            f"{path} has no row for {some_of(missing)}; add one or remove the image"
        )
    splits_of = Counter(row.group for row in set(rows.values()) if row.group)
    if parted := sorted(group for group, splits in splits_of.items() if splits > 1):
        say(f"{path}: the group {some_of(parted)} spans splits, which flatters the scores.")
    return rows
