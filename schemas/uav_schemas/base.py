"""What all wire types share."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable record that ignores unknown keys, as files from other programs and later releases have them."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)


class StrictRecord(BaseModel):
    """A record that bears on safety: a misspelt key would drop a constraint, so it is refused, as are NaN and inf."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
