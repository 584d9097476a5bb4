"""The template that arranges text segments and special tokens into a row of model input."""

import dataclasses

# A special token or a segment's placeholder ("$A" or "$B"), with its segment id.
TemplatePiece = tuple[str, int]


@dataclasses.dataclass(frozen=True)
class Template:
    """A row's layout, by default BERT's `[CLS] A [SEP] B [SEP]`. Mirrors the core's
    `RowTemplate`.
    """

    double_separator: bool = False  # Whether two separators stand between segments.
    number_segments: bool = True  # Whether segment ids count up. If false, all are 0.
    trim_offsets: bool = False  # Whether a token's offsets exclude spaces at its ends.

    def special_count(self, segments: int) -> int:
        """Returns the number of special tokens in a row with `segments` segments."""
        return 2 * segments if self.double_separator else segments + 1

    def pair(self, cls: str, sep: str) -> list[TemplatePiece]:
        """Returns the template for a pair of texts. Its first three pieces are that of one text."""
        second = int(self.number_segments)
        between = [(sep, 0)] * (1 + self.double_separator)
        return [(cls, 0), ("$A", 0), *between, ("$B", second), (sep, second)]

    def stored(self) -> dict[str, bool]:
        return {k: v for k, v in vars(self).items() if v != getattr(BERTS, k)}


BERTS = Template()
ROBERTAS = Template(double_separator=True, number_segments=False, trim_offsets=True)
