"""A list of cases, which a decorator fills."""

from collections.abc import Callable
from typing import Any, TypeVar

from oneshade.hooks import CaseType

Build = TypeVar("Build", bound=Callable[[], Any])


class Cases(list[CaseType]):
    def add(self, name: str, **options: Any) -> Callable[[Build], Build]:
        """Make a function the `build` of a case. The first line of its docstring is the summary."""

        def added(build: Build) -> Build:
            summary = (build.__doc__ or "").partition("\n")[0].removesuffix(".")
            self.append(CaseType(name, build, summary, **options))
            return build

        return added
