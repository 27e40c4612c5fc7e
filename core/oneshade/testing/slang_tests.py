"""Collects the `[Test]` functions of a Slang file, and runs each as a debug build."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

import oneshade_slang as slang
from oneshade.errors import Error
from oneshade.function import Function
from oneshade.options import parse_defines
from oneshade.plumbing.sources import locate
from oneshade.testing.settings import chosen_backends


class SlangFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        options: dict[str, Any] = {
            "include": self.config.getini("osh_include"),
            "defines": parse_defines(self.config.getini("osh_defines")),
        }
        try:
            outline = slang.outline(locate(self.path, (str(self.path), 1), **options))
        except (Error, slang.CompileError) as error:
            raise self.CollectError(str(error)) from None
        for name in outline.tests:
            function = Function(self.path, name, **options)
            for backend in chosen_backends():
                yield SlangTest.from_parent(
                    self, name=f"{name}[{backend}]", function=function, backend=backend
                )


class SlangTest(pytest.Item):
    def __init__(self, *, function: Function, backend: str, **node: Any) -> None:
        super().__init__(**node)
        self._function, self._backend = function, backend

    def runtest(self) -> None:
        try:
            messages = self._function.debug(backend=self._backend)
        except Error as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        for message in messages:
            if not message.is_fault:
                print(message)  # Pytest shows it with a failure, or with -s.
        if faults := [str(message) for message in messages if message.is_fault]:
            pytest.fail("\n".join(faults), pytrace=False)

    def reportinfo(self) -> tuple[Path, None, str]:
        return self.path, None, self.name
