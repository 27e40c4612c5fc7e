"""How a derived value takes an object that users edit in place: together with its revision."""

from typing import Generic, NamedTuple, TypeVar

from oneshade.scene.values import Editable

E = TypeVar("E", bound=Editable)


class Revision(NamedTuple, Generic[E]):
    """An object as it is now. It stops being equal to a later one when the object is edited."""

    owner: E
    number: int


def revisions(owners: list[E]) -> list[Revision[E]]:
    # A list of the user's may hold anything, which is refused where it is used.
    return [Revision(each, getattr(each, "revision", 0)) for each in owners]


class RevisionList(Generic[E]):
    """The revisions of a list of objects. It looks at them only if something has been edited."""

    def __init__(self) -> None:
        self._seen: tuple[list[E], int] | None = None

    def of(self, owners: list[E]) -> list[Revision[E]]:
        if self._seen != (now := (owners, Editable.latest)):
            self._revisions, self._seen = revisions(owners), now
        return self._revisions
