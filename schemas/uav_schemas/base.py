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


class _Deferred(BaseModel):
    """Its schema is built on first use, so that importing is quick."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def model_rebuild(cls, **options: Any) -> bool | None:
        # Pydantic would copy the first user's local variables, which crashes Python 3.13.0 inside a comprehension.
        options["_parent_namespace_depth"] = 0
        return super().model_rebuild(**options)


class Record(_Deferred):
    """An immutable record that ignores unknown keys, as files from other programs and later releases have them."""

    model_config = ConfigDict(frozen=True, extra="ignore")


class StrictRecord(_Deferred):
    """A record that bears on safety: a misspelt key would drop a constraint, so it is refused, as are NaN and inf."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
