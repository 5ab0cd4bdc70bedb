"""Strict conversion of parsed JSON or YAML into dataclasses."""

import dataclasses
import difflib
import functools
import reprlib
import types
import typing
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from edgegcn.errors import InputError

Record = TypeVar("Record")

_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxstring = 2, 80
_field_types: Callable[[Any], dict[str, Any]] = functools.cache(
    functools.partial(typing.get_type_hints, include_extras=True)
)


def require_known(kind: str, name: object, known: Iterable[str]) -> None:
    """Refuse a name that is not among `known`, suggesting the nearest."""
    names = list(known)
    if name not in names:
        nearest = difflib.get_close_matches(str(name), names, n=1)
        hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
        raise InputError(f"unknown {kind} {brief(name)}{hint}; expected one of: {', '.join(names)}")


def brief(value: object) -> str:
    """A value for a message, however large it is."""
    return _BRIEF.repr(value)


def read_yaml(path: Path) -> dict[str, Any]:
    from edgegcn.yaml_file import read_settings  # PyYAML is slow to import, and the runtime has no use for it.

    return read_settings(path)


def parse(cls: type[Record], data: object, where: str) -> Record:
    """Build the dataclass `cls`, refusing unknown keys, missing keys, wrong types and values out of range.

    A field gives its range as `Annotated[int, msgspec.Meta(ge=1, le=8)]`. `where` names the record in messages.
    """
    if not isinstance(data, dict):
        raise InputError(f"{where}: expected keys and values, got {brief(data)}")
    hints = _field_types(cls)
    for key in data:
        require_known(f"{where} key", key, hints)
    for field in dataclasses.fields(cls):  # type: ignore[arg-type]
        if field.name not in data and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{where}: {field.name!r} is missing")
    return cls(**{key: _convert(hints[key], value, f"{where}.{key}") for key, value in data.items()})


def _convert(hint: Any, value: Any, where: str) -> Any:
    """msgspec ignores a dataclass's unknown keys, and suggests no nearest name. So it gets only the plain values."""
    if type(value) is hint:
        return value
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return parse(hint, value, where)
    if origin in (types.UnionType, typing.Union):
        return None if value is None else _convert(arguments[0], value, where)
    if origin is typing.Literal:
        require_known(where, value, arguments)
        return value
    if origin is tuple and isinstance(value, list | tuple):
        return tuple(_convert(arguments[0], item, where) for item in value)
    if origin is dict and isinstance(value, dict):
        return {key: _convert(arguments[1], item, where) for key, item in value.items()}
    import msgspec  # Here, so that `edgegcn --help` does not wait for it.

    try:
        return msgspec.convert(value, hint)
    except msgspec.ValidationError as error:
        fault = str(error).lower().partition(", got")[0].replace("`array`", "a list").replace("`object`", "dict")
        raise InputError(f"{where}: {fault.replace('`', '')}, got {brief(value)}") from None
