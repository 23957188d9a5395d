"""Beyond the paper: the default method, and the floor under every method's error.

Neighbours come from `blend`, which adds up two agents' own answers, their `place` on the map that
`geometry` fits, and their `choice` of items. Predictions come from `factors`, with `dissent` for
small camps. `floor` gives the best neighbours that any method could find.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["floor"])
