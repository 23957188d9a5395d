"""``python -m rankknn_lite`` is the ``rankknn`` command."""

from rankknn_lite.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
