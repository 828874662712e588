"""From JSON or parsed YAML to the typed objects of the model."""

from typing import Any, TypeVar

import msgspec

Decoded = TypeVar("Decoded")


def decode_json(data: bytes | msgspec.Raw, shape: type[Decoded]) -> Decoded:
    """Raises `msgspec.DecodeError`, which names the field at fault."""
    try:
        return msgspec.json.decode(data, type=shape)
    except msgspec.ValidationError:
        return convert(msgspec.json.decode(data), shape)


def convert(value: Any, shape: type[Decoded]) -> Decoded:
    """Kubernetes reads a null field as an absent one, and so do we."""
    return msgspec.convert(_without_nulls(value), shape)


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value if item is not None]
    return value
