"""Imported before nbformat, to save every command a second.

JupyterLab installs rfc3987_syntax, which builds a grammar of web addresses on import. jsonschema
imports it if it can, and does without it otherwise. No notebook's schema has such an address.
"""

import sys

if "rfc3987_syntax" not in sys.modules:
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    try:
        import jsonschema  # noqa: F401
    finally:
        del sys.modules["rfc3987_syntax"]
