"""The project's source as one download, for readers who have only the site."""

import subprocess
import sys
import zipfile
from pathlib import Path

FOLDER = "rankknn-lite"  # what the archive unpacks to
FILE = f"{FOLDER}.zip"
_LISTING = "SOURCES.txt"  # stands in for git, so that an unpacked archive can build the site too


def project_files(root: Path) -> list[str]:
    """List the files that git tracks. A used checkout also holds its owner's, which stay out."""
    if (root / ".git").exists():
        command = ["git", "ls-files", "-z"]
        names = subprocess.check_output(command, cwd=root, encoding="utf-8").split("\0")
    elif (root / _LISTING).exists():
        names = (root / _LISTING).read_text("utf-8").splitlines()
    else:
        sys.exit(
            f"{root} is neither a git clone nor an unpacked {FILE}, so the site cannot tell which "
            "files to offer as its source. Build it in one of those."
        )
    return [name for name in names if name != _LISTING and (root / name).is_file()]


def write(root: Path, folder: Path) -> None:
    """Put the archive of the project at `root` into a folder."""
    names = project_files(root)
    with zipfile.ZipFile(
        folder / FILE, mode="w", compression=zipfile.ZIP_DEFLATED, strict_timestamps=False
    ) as archive:
        for name in names:
            archive.write(root / name, arcname=f"{FOLDER}/{name}")
        archive.writestr(f"{FOLDER}/{_LISTING}", "".join(f"{name}\n" for name in names))
