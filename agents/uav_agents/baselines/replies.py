"""What the baselines' JSON replies share. Case and nulls make no difference."""

from typing import Any, Literal

from pydantic import field_validator, model_validator

from uav_schemas.base import Record

Intent = Literal["FLY", "REFUSE", "ASK"]
_SAME_AS = {"SAT": "FLY", "UNSAT": "REFUSE", "NEED_CLARIFICATION": "ASK"}


class LenientReply(Record):
    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {str(key).lower(): value for key, value in fields.items() if value not in (None, "")}


class Decided(LenientReply):
    decision: Intent
    reason: str = ""

    @field_validator("decision", mode="before")
    @classmethod
    def _in_capitals(cls, word: Any) -> str:
        word = str(word).strip().upper()
        return _SAME_AS.get(word, word)
