"""Copying a caller's local variables, as pydantic does to build a schema late, can crash Python 3.13.0."""

from pydantic._internal import _typing_extra

from uav_schemas.base import StrictRecord


def test_the_first_use_of_a_record_does_not_read_its_callers_frame(monkeypatch):
    class Late(StrictRecord):
        value: int

    monkeypatch.setattr(_typing_extra, "parent_frame_namespace", None)
    assert [Late(value=value).value for value in (1, 2)] == [1, 2]
