"""Separates the texts in a `features` argument from the values that pass through."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tf_bertprep._base import arguments
from tf_bertprep._base.types import FeaturesLike, Labels, ModelInputs, TextLike, Unchecked

# A tuple of more plain strings than this is taken for a batch that was passed by mistake.
_MOST_SEGMENTS = 4


class Features(NamedTuple):
    texts: dict[str, TextLike]  # Each segment's texts, keyed by its name in error messages.
    passed_through: dict[Any, Any]

    @classmethod
    def of(
        cls, features: FeaturesLike, text_b: TextLike, text_keys: Sequence[str] | None
    ) -> "Features":
        if text_b is not None and isinstance(features, Mapping | tuple):
            raise TypeError(
                f"text_b was given beside a {type(features).__name__} of features; put every text "
                "in features, and any labels in a dict with them."
            )
        if isinstance(features, Mapping):
            return _split_mapping(features, text_keys)
        if text_keys is not None:
            raise TypeError(
                f"text_keys={text_keys!r} was given, but features is not a dict; drop it."
            )
        if isinstance(features, tuple):
            if not features:
                raise ValueError("features=() holds no text; pass one text or more.")
            return cls({f"features[{i}]": text for i, text in enumerate(features)}, {})
        return cls({"features": features} | ({} if text_b is None else {"text_b": text_b}), {})


def checked_keys(name: str, text_keys: Unchecked) -> list[Any]:
    if isinstance(text_keys, set | frozenset):
        raise TypeError(f"{name} is a set, whose order changes between runs; pass a list.")
    keys = [text_keys] if isinstance(text_keys, str) else list(text_keys)
    if not keys or len(set(keys)) < len(keys):
        raise ValueError(f"{name}={text_keys!r} must name one key or more, each once.")
    return keys


def _split_mapping(features: Mapping[Any, Any], text_keys: Sequence[str] | None) -> Features:
    usual = ["text_a", "text_b"] if "text_b" in features else ["text_a"]
    keys = usual if text_keys is None else checked_keys("text_keys", text_keys)
    for key in keys:
        if key not in features:
            raise ValueError(
                f"features has no key {key!r}, only {arguments.describe(list(features))}; "
                "name the keys that hold text with text_keys=."
            )
    return Features(
        {f"features[{key!r}]": features[key] for key in keys},
        {key: value for key, value in features.items() if key not in keys},
    )


def batch_shape(shapes: Mapping[str, Sequence[int | None]]) -> tuple[int | None, ...]:
    """Returns the batch shape, `()` or `(batch,)`, given each segment's shape. None is an unknown
    size.

    A scalar or a batch of one broadcasts against a longer batch.
    """
    found: tuple[int | None, ...] = ()
    for name, shape in shapes.items():
        if len(shape) > 2 or tuple(shape[1:]) not in ((), (1,), (None,)):
            raise ValueError(
                f"{name} has shape {list(shape)}; use a scalar, [batch] or [batch, 1], and pass a "
                "pair as a tuple of two batches, as tuple(zip(*pairs)) gives."
            )
        batch = tuple(shape[:1])
        if not batch or batch == found:
            continue
        if found in ((), (None,), (1,)) and (found, batch) != ((None,), (1,)):
            found, found_in = batch, name
        elif batch not in ((None,), (1,)):
            raise ValueError(
                f"{found_in} has shape {list(shapes[found_in])} and {name} has shape "
                f"{list(shape)}; give each the same batch size, or one text."
            )
    return found


def refuse_unzipped(features: FeaturesLike, labels: Labels) -> None:
    """Refuses a tuple that is probably a batch, as `zip(*batch)` gives. A tuple means the segments
    of one row.
    """
    if not isinstance(features, tuple) or (labels is None and len(features) <= _MOST_SEGMENTS):
        return
    if not all(isinstance(x, str | bytes) for x in features):
        return
    has_labels = isinstance(labels, list | tuple) or getattr(labels, "ndim", None) == 1
    if len(features) > _MOST_SEGMENTS or (has_labels and len(labels) == len(features) > 1):
        raise TypeError(
            f"features is a tuple, so its {len(features)} texts would be the segments of one row; "
            "for a batch, pass a list. For one such example, put each text in a list of its own."
        )


def with_labels(inputs: ModelInputs, labels: Labels, sample_weight: Labels) -> ModelInputs:
    """Returns `x`, `(x, y)` or `(x, y, sample_weight)`, as Keras's `fit` takes them."""
    if labels is not None and _holds_text(labels):
        raise TypeError(
            "labels are strings. For a pair of texts, pass a dict with text_a and text_b, or "
            "((a, b), label); for class names, turn them into numbers first."
        )
    if sample_weight is not None:
        if labels is None:
            raise ValueError("sample_weight was given without labels; pass both or neither.")
        return inputs, labels, sample_weight
    return inputs if labels is None else (inputs, labels)


def _holds_text(values: Labels) -> bool:
    if isinstance(values, Mapping):
        return any(map(_holds_text, values.values()))
    if isinstance(values, list | tuple):
        return any(map(_holds_text, values))
    if isinstance(values, np.ndarray):
        return values.size > 0 and _holds_text(values.flat[0])
    is_string_tensor = getattr(getattr(values, "dtype", None), "name", None) == "string"
    return is_string_tensor or isinstance(values, str | bytes)
