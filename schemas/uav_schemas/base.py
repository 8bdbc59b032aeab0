"""What all wire types share."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field


def added(default: Any = None, description: str | None = None, **constraints: Any) -> Any:
    """A field that came after a format's first version. Unset, it is not written, so stored bytes and hashes stay."""
    return Field(default, description=description, exclude_if=lambda value: value == default, **constraints)


def uses_added_fields(value: object) -> bool:
    """Whether a record, or any record inside it, sets a field made with `added`."""
    if isinstance(value, tuple):
        return any(map(uses_added_fields, value))
    return isinstance(value, BaseModel) and any(
        (field.exclude_if and not field.exclude_if(getattr(value, name))) or uses_added_fields(getattr(value, name))
        for name, field in type(value).model_fields.items()
    )


class Record(BaseModel):
    """An immutable record that ignores unknown keys, as files from other programs and later releases have them."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)


class StrictRecord(BaseModel):
    """A record that bears on safety: a misspelt key would drop a constraint, so it is refused, as are NaN and inf."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
