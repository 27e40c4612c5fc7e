"""What a shading mode and a pass have in common: a registered name, with options that can be edited."""

import copy
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Self

from oneshade.errors import Error
from oneshade.options import parse_named, spelled_keys
from oneshade.scene.models import Model
from oneshade.scene.values import Editable


class Configurable(Editable):
    """A registered name with values for its terms and parameters, which are also attributes."""

    name: str
    _options: dict[str, Any]

    def __init__(self, name: str, /, **options: Any) -> None:
        self.__dict__.update(name=name, _options={})
        self.update(**options)

    def _model_with(self, options: Mapping[str, Any]) -> Model:
        """The model that has the terms which these options name."""
        raise NotImplementedError

    @classmethod
    def _of(cls, value: Self | str, what: str) -> Self:
        if isinstance(value, str):
            name, options = parse_named(value)
            return cls(name, **options)
        if not isinstance(value, cls):
            raise Error(f"{what} must be a name or an osh.{cls.__name__}, not {value!r}.")
        return value

    @property
    def model(self) -> Model:
        return self._model_with(self._options)

    @property
    def options(self) -> MappingProxyType[str, Any]:
        """The terms and parameters that were given; the others are at their defaults."""
        return MappingProxyType(self._options)

    def update(self, /, **changes: Any) -> None:
        """Change several attributes, or none if one is wrong. None stands for the default.

        The parameters of a term that is replaced go with it.
        """
        changes = spelled_keys(changes, self.model.terms)
        given = self._options | changes
        model = self._model_with(given)
        terms = {role: term.name for role, term in model.terms.items() if given.get(role) is not None}
        kept = {name: value for name, value in self._options.items() if name in model.parameters}
        values = kept | model.checked(
            {name: each for name, each in changes.items() if name not in model.terms}
        )
        options = terms | {name: value for name, value in values.items() if value is not None}
        self.__dict__.update(name=model.type.name, _options=options)
        self._mark_edited()

    def copy(self) -> Self:
        return copy.copy(self)

    def __setattr__(self, name: str, value: Any) -> None:
        self.update(**{name: value})

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_"):
            model = self.model
            if name in model.terms:
                return model.terms[name].name
            if name in model.parameters:
                return self._options.get(name, model.parameters[name].implied(f"{name}_map" in self._options))
        raise AttributeError(f"This osh.{type(self).__name__} has no parameter '{name}'.")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and (self.name, self._options) == (other.name, other._options)

    def __hash__(self) -> int:
        return hash(self.name)  # All else can be edited.

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self._options.items())
        return f"{type(self).__name__}({self.name!r}{options})"
