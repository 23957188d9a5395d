"""The folder that holds data/, notebooks/ and figures/: inside the package, or the checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
HOME = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
