"""Phrases that sound almost like a command and mean something else.

A command has to be forgiven a misheard word, and "off" is no further from "on" than that. So these
compete with the commands, and if one of them wins, nothing matches.
"""

import re
from collections.abc import Iterator, Sequence

from oidocli.words.spelling import Speller, UnspellableError

_GREATEST_NUMBER = 100
_OPPOSITES = {
    "en": "on/off up/down in/out open/close open/shut start/stop play/pause left/right more/less "
    "raise/lower higher/lower forward/backward warmer/cooler increase/decrease lock/unlock "
    "mute/unmute arm/disarm enable/disable connect/disconnect activate/deactivate",
    "es": "enciende/apaga encender/apagar abre/cierra abrir/cerrar sube/baja subir/bajar más/menos "
    "activa/desactiva activar/desactivar conecta/desconecta conectar/desconectar "
    "bloquea/desbloquea bloquear/desbloquear",
}
_NEGATIONS = {"en": ["don't", "do not"], "es": ["no"]}


def decoys(leads: Sequence[str], commands: Sequence[str], speller: Speller) -> Iterator[str]:
    """From spellings to spellings, the most needed first. Some may be commands themselves."""
    yield from commands  # said without the leading phrase
    yield from (lead + altered for altered in _altered(commands, speller) for lead in leads)


def _altered(commands: Sequence[str], speller: Speller) -> Iterator[str]:
    language = speller.language or ""
    for pair in _OPPOSITES.get(language, "").split():
        yield from _swapped(commands, _spelt(pair.split("/"), speller))
    for negation in _spelt(_NEGATIONS.get(language, []), speller):
        yield from (negation + command for command in commands)
    numbers = _spelt([str(number) for number in range(_GREATEST_NUMBER + 1)], speller)
    yield from _swapped(commands, sorted(numbers, key=lambda number: number.count(" ")))


def _swapped(commands: Sequence[str], choices: list[str]) -> Iterator[str]:
    """Wherever a command has one of the choices, each of them in its place."""
    if not choices:
        return
    longest_first = "|".join(map(re.escape, sorted(choices, key=len, reverse=True)))
    choice = re.compile(f"(?:{longest_first})(?= |$)")
    gaps = dict.fromkeys(
        (command[: found.start()], command[found.end() :])
        for command in commands
        for found in choice.finditer(command)
    )
    yield from (before + other + after for other in choices for before, after in gaps)


def _spelt(phrases: list[str], speller: Speller) -> list[str]:
    try:
        return [spelling for phrase in phrases for spelling in speller.spellings(phrase)]
    except UnspellableError:  # then no command has them either
        return []
