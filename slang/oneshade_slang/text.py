"""Reads the C-like text that the compiler writes."""

import re


def split_list(text: str) -> tuple[list[str], str]:
    """Given the text after an opening bracket: the items up to its closing one, and the text after that."""
    items, start, depth = [], 0, 0
    for mark in re.finditer(r"[][(){},]", text):
        if mark[0] in "([{":
            depth += 1
        elif depth == 0:
            items.append(text[start : mark.start()].strip())
            start = mark.end()
            if mark[0] != ",":
                break
        elif mark[0] != ",":
            depth -= 1
    return items, text[start:]
