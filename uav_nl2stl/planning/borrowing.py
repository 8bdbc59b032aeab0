"""Arrays that a kernel uses without counting references to them, which would take most of a search's time."""

from typing import TYPE_CHECKING, Any, TypeVar

from numba import types
from numba.extending import intrinsic

_Value = TypeVar("_Value")


def _unowned(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        model = context.data_model_manager[kind]
        return model.set(builder, value, context.get_constant_null(model.get_type("meminfo")), "meminfo")
    if isinstance(kind, types.BaseTuple):
        for place, member in enumerate(kind):
            part = _unowned(context, builder, member, builder.extract_value(value, place))
            value = builder.insert_value(value, part, place)
    return value


def _borrow(_: Any, kind: Any) -> Any:
    return kind(kind), lambda context, builder, _, arguments: _unowned(context, builder, kind, arguments[0])


if TYPE_CHECKING:

    def borrowed(value: _Value) -> _Value:
        """The same array, or tuple of them, as `numba.carray` would give it: with no owner.

        Only for a kernel's own arguments, which its caller keeps alive, and never for one that it returns.
        """

else:
    borrowed = intrinsic(_borrow)
