"""How segments and special tokens make up a row."""

import dataclasses

TemplatePiece = tuple[str, int]  # A token, "$A" or "$B", and its segment id.


@dataclasses.dataclass(frozen=True)
class Template:
    """The defaults are BERT's: `[CLS] A [SEP] B [SEP]`. The core's twin is `RowTemplate`."""

    double_separator: bool = False  # Two separators stand between segments.
    number_segments: bool = True  # Otherwise every segment id is 0.
    trim_offsets: bool = False  # A token's offsets leave out the spaces at its ends.

    def special_count(self, segments: int) -> int:
        """How many special tokens a row of so many segments has."""
        return 2 * segments if self.double_separator else segments + 1

    def pair(self, cls: str, sep: str) -> list[TemplatePiece]:
        """Spells out the row of two segments. Its first three pieces are the row of one."""
        second = int(self.number_segments)
        between = [(sep, 0)] * (1 + self.double_separator)
        return [(cls, 0), ("$A", 0), *between, ("$B", second), (sep, second)]

    def stored(self) -> dict[str, bool]:
        return {k: v for k, v in vars(self).items() if v != getattr(BERTS, k)}


BERTS = Template()
ROBERTAS = Template(double_separator=True, number_segments=False, trim_offsets=True)
