"""Helpers for the tests of the readers."""

import argparse
import re
import shlex
import warnings

import pytest

import rankknn_lite as rk
from rankknn_lite.cli.reading import add_reading_flags, reading_options
from rankknn_lite.readers import read_described

VALUE = r"""(?:'[^']*'|"[^"]*")+|[\w@%+=:./-]*[\w*]"""
FLAG = rf"--(?:transpose|no-header|missing=(?!\S)|[a-z-]+[ =](?!if\b|does\b|says\b)(?:{VALUE}))"
PARSER = argparse.ArgumentParser()
add_reading_flags(PARSER)


def keywords(flags):
    return reading_options(PARSER.parse_args(shlex.split(flags)))


def refusal(source, **options):
    """Return the message that stops a reading, in the words of the shell."""
    with pytest.raises(rk.InputError) as stop:
        read_described(source, shell=True, **options)
    return str(stop.value)


def offers(message):
    """Return the options that a message spells out, each as keywords."""
    return [keywords(flags) for flags in re.findall(rf"{FLAG}(?: {FLAG})*", message)]


def follow_advice(source, choose=lambda offered: offered[0], **options):
    """Read as a user would who types what each refusal offers.

    Returns the rankings, or None at a refusal that offers nothing or asks to show private text,
    and all that the user saw.
    """
    seen = []
    for _ in range(6):
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            try:
                rankings, summary = read_described(source, shell=True, **options)
            except rk.InputError as error:
                seen.append(str(error))
            else:
                labels = [*rankings.agents, *rankings.items]
                seen += [summary, *(str(note.message) for note in notes), *map(str, labels)]
                return rankings, "\n".join(seen)
        offered = offers(seen[-1])
        if not offered or "may be shown" in seen[-1]:
            return None, "\n".join(seen)
        options |= choose(offered)
    raise AssertionError("the advice goes round in circles:\n" + "\n".join(seen))


def spelled(rankings):
    """Write each agent's order as a > b = c."""

    def level(group):
        return " = ".join(sorted(group)) if isinstance(group, set) else group

    return {agent: " > ".join(map(level, rankings.order(agent))) for agent in rankings.agents}
