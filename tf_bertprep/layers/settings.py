"""Types for the settings that all the layers have."""

import dataclasses
from typing import Any, TypedDict


@dataclasses.dataclass(frozen=True)
class LayerSettings:
    """Wraps a dict of settings, since Keras would track a plain dict attribute as layer state."""

    values: dict[str, Any]


class KerasKeywords(TypedDict, total=False):
    name: str | None
    dtype: Any
    trainable: bool
