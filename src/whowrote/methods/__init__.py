"""The methods, behind the protocol in `base`."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from whowrote.errors import UsageError, suggest
from whowrote.methods.base import Method

# Each is the class of that name, capitalised, in the module of that name.
METHODS = ("ngrams", "markov", "classes", "delta")
DEFAULT_METHOD = "ngrams"


def method_class(name: str) -> type[Method]:
    if name not in METHODS:
        raise UsageError(f"There is no method {name!r}. {suggest(name, METHODS)}")
    return getattr(import_module(f"whowrote.methods.{name}"), name.capitalize())


def make_methods(names: list[str], settings: dict[str, Any]) -> list[Method]:
    """Each method with those of the settings that it has. A setting that none of them has is an error."""
    kinds = {method_class(name): {field.name for field in fields(method_class(name))} for name in names}
    known = set().union(*kinds.values())
    for key in settings.keys() - known:
        raise UsageError(f"{key!r} is not a setting of {' or '.join(names)}. {suggest(key, sorted(known))}")
    return [kind(**{key: settings[key] for key in own & settings.keys()}) for kind, own in kinds.items()]


def make_method(name: str, settings: dict[str, Any]) -> Method:
    return make_methods([name], settings)[0]
