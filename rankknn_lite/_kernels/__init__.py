"""Compiled loops: arrays in, arrays out. The only package that imports numba.

After ``from rankknn_lite import _kernels``, a module such as ``_kernels.kendall`` is imported when
it is first used, and numba with it.
"""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from rankknn_lite._kernels import anchor, kendall, likelihood, search, shortlists, tally, votes

__all__ = ["anchor", "kendall", "likelihood", "search", "shortlists", "tally", "votes"]
__getattr__ = lazy_loader.attach(__name__, submodules=__all__)[0]
