"""Changing a skill's settings. Those that come with a version's files can leave with it."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec

from processors.evolution import lifecycle, settings
from processors.evolution.registry import settings_of
from processors.turn import Turn
from skillstream.model.core import Document
from skillstream.model.evolution import WAITING, DraftStatus

_LAYERS = "layers"


class Layer(msgspec.Struct):
    """What one set of files gave. `owners` are the drafts and versions that have those files."""

    owners: list[str]
    values: dict[str, Any]
    in_force: bool = True


class SettingLayers(Document, kw_only=True):
    """Oldest first. `beneath` has the value of each of their settings with none of them."""

    id: str = _LAYERS
    beneath: dict[str, Any] = {}
    layers: list[Layer] = []


def set_for_good(turn: Turn, changes: Mapping[str, Any]) -> None:
    """These stay, whatever becomes of any version."""
    _change(turn, changes)
    if stack := turn.state.get(SettingLayers, _LAYERS):
        for values in (stack.beneath, *(layer.values for layer in stack.layers)):
            for name in changes:
                values.pop(name, None)
        turn.state.put(stack)


def adopt(turn: Turn, owner: str, changes: Mapping[str, Any]) -> None:
    """Take the settings that the files of a draft or a version give."""
    if changes:
        stack, now = _stack(turn), settings_of(turn).flat()
        stack.beneath = {name: now[name] for name in changes} | stack.beneath
        stack.layers.append(Layer([owner], dict(changes)))
        _apply(turn, stack)


def pass_on(turn: Turn, owner: str, heir: str) -> None:
    """Let the settings of one share the fate of another. Any that were taken back apply again."""
    stack = _stack(turn)
    if owned := [layer for layer in stack.layers if owner in layer.owners]:
        stack.layers.sort(key=lambda layer: owner in layer.owners and not layer.in_force)
        for layer in owned:
            layer.owners, layer.in_force = sorted({*layer.owners, heir}), True
        _apply(turn, stack)


def take_back(turn: Turn, owners: Collection[str]) -> None:
    stack = _stack(turn)
    if owned := [layer for layer in stack.layers if any(o in owners for o in layer.owners)]:
        for layer in owned:
            layer.in_force = False
            layer.values.pop("checks", None)  # Only a promotion may bring these again.
        _apply(turn, stack)


def _stack(turn: Turn) -> SettingLayers:
    return turn.state.get(SettingLayers, _LAYERS) or SettingLayers()


def _apply(turn: Turn, stack: SettingLayers) -> None:
    turn.state.put(stack)
    values = dict(stack.beneath)
    for layer in stack.layers:
        if layer.in_force:
            values |= layer.values
    _change(turn, values)


def _change(turn: Turn, values: Mapping[str, Any]) -> None:
    """Drafts that have not reached their canary meet the new settings."""
    old, new = settings_of(turn).flat(), settings.changed(settings_of(turn), values)
    changes = {name: value for name, value in new.flat().items() if value != old[name]}
    if not changes:
        return
    turn.state.put(new)
    said = ", ".join(f"{name} = {value}" for name, value in changes.items())
    was = {name: old[name] for name in changes}
    turn.emit("settings.changed", f"Settings changed: {said}.", now=changes, was=was)
    if "checks" in changes:
        for draft in lifecycle.drafts_in(turn, WAITING | {DraftStatus.CHECKING}):
            lifecycle.check(turn, draft, draft.digest or "")
    lifecycle.govern_waiting(turn)
