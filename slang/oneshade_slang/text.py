"""Reads the C-like text that authors and the compiler write."""

import functools
import re

_NOT_CODE = re.compile(r'//[^\r\n]*|/\*.*?\*/|(?P<string>"(?:\\.|[^"\\\n])*")', re.DOTALL)


def blank(text: str) -> str:
    """Spaces, but for the ends of lines, which in a macro have a backslash."""
    return re.sub(r"(?:(?!\\\r?\n)[^\r\n])+", lambda run: " " * len(run[0]), text)


def without_comments(text: str) -> str:
    """The text with its comments blank. All else stays at its line and column."""
    return _NOT_CODE.sub(lambda found: found["string"] or blank(found[0]), text)


@functools.lru_cache(maxsize=1024)
def only_code(text: str) -> str:
    """The same, with its strings filled with quotes too."""
    return _NOT_CODE.sub(lambda string: '"' * len(string[0]), without_comments(text))


def string_literals(text: str) -> list[str]:
    """What each string literal holds between its quotes."""
    return [string[1:-1] for string in _NOT_CODE.findall(text) if string]


def list_items(text: str, start: int = 0) -> list[slice]:
    """Where the items stand of a list whose bracket opens just before `start`. Empty if it never closes."""
    items, depth = [], 0
    for mark in re.compile(r"[][(){},;]").finditer(text, start):
        if mark[0] == ";":
            break
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0 or (depth == 0 and mark[0] == ","):
            items.append(slice(start, mark.start()))
            start = mark.end()
        if depth < 0:
            return items
    return []


def split_list(text: str) -> tuple[list[str], str]:
    """Given the text after an opening bracket: the items up to its closing one, and the text after that."""
    items = list_items(text)
    return [text[item].strip() for item in items], text[items[-1].stop + 1 :] if items else text
