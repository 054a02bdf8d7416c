"""What travels with the weights, so that training and deployment cannot disagree."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt

from shallows.errors import ShallowsError
from shallows.familiarity import Familiar
from shallows.legend import Legend
from shallows.storage import FORMAT, parse_record
from shallows.values import Scale, Values

METADATA_KEY = "shallows"
Sonar = Literal["moving", "fixed"]
"""A moving sonar's model takes single frames, and a fixed one's their motion channels."""


class Card(Values):
    format: int = FORMAT
    model: str
    version: str
    data: str
    note: str = ""
    """Where the training data came from; printed beside scores."""
    legend: Legend
    channels: PositiveInt
    scale: Scale
    """The factor by which inputs are resized before the network sees them."""
    camera_scale: Scale
    """The training files' resolution as a share of the camera's; it sizes snowflakes."""
    output_stride: PositiveInt
    auto_scale: bool = False
    """Whether, given no scale, the model chooses one from the picture."""
    sonar: Sonar | None = None
    familiar: Familiar | None = None
    fold: int | None = None
    inherited: list[str] = Field(default_factory=list)
    """The digests of the images that trained the weights it was fine-tuned from, and of
    model-labelled ones."""
    splits: dict[str, str] = Field(default_factory=dict)
    """The split of every image of the dataset, by the digest of its file."""

    @property
    def trained_on(self) -> set[str]:
        return {
            *self.inherited,
            *(image for image, split in self.splits.items() if split == "train"),
        }


def read_card(stored: str | bytes | None, origin: Path) -> Card:
    """From the metadata of an exported file."""
    record = parse_record(stored or "{}", origin)
    try:
        return Card.parse(record)
    except ShallowsError as error:
        raise ShallowsError(f"{origin} is damaged: {error}") from error
