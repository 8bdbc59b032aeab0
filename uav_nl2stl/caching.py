"""A cache for methods that is freed with its object.

`lru_cache` on a bound method makes a reference cycle. The collector counts objects and not bytes, so the large arrays
of hundreds of missions could pile up before it ran.
"""

import weakref
from collections.abc import Callable
from functools import lru_cache, partial, wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


def cached_method(maxsize: int | None = None) -> Callable[[Method], Method]:
    def decorate(method: Method) -> Method:
        slot = f"_cache_of_{method.__name__}"

        @wraps(method)
        def call(self: object, *arguments: Any, **keywords: Any) -> Any:
            if slot not in vars(self):
                vars(self)[slot] = lru_cache(maxsize)(partial(method, weakref.proxy(self)))
            return vars(self)[slot](*arguments, **keywords)

        return cast(Method, call)

    return decorate
