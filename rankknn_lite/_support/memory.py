"""How much memory this process may still take."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MEMBERSHIP = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# The files with a group's limit and its usage, in versions 2 and 1 of Linux's control groups.
_FILES = {
    "": ("memory.max", "memory.current"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes"),
}


def free_memory() -> int:
    """Return the free bytes of the machine, or of a container or batch job if those are fewer."""
    return min([psutil.virtual_memory().available, *_room_in_groups()])


def _room_in_groups() -> Iterator[int]:
    membership = _MEMBERSHIP.read_text() if _MEMBERSHIP.exists() else ""
    for controller, group in re.findall(r"^\d+:(memory|):/(.*)", membership, re.MULTILINE):
        for level in (Path(group), *Path(group).parents):
            folder = _GROUPS / controller / level
            with suppress(OSError, KeyError, ValueError):  # a hidden group, or the limit "max"
                limit, used = (int((folder / name).read_text()) for name in _FILES[controller])
                lines = (folder / "memory.stat").read_text().splitlines()
                stats = dict(line.split() for line in lines)
                # Cached files count as used, but make way when memory is needed.
                prefix = "total_" if controller else ""
                cached = sum(int(stats[f"{prefix}{age}_file"]) for age in ("active", "inactive"))
                yield limit - used + cached
