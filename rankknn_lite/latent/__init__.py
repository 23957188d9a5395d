"""Beyond the paper: fit its model by penalised maximum likelihood.

`geometry` places agents and items, `factors` is a second opinion on preferences, and both start
from `directions`. `selection` chooses settings and blends the two. `floor` is the best that any
method could do.
"""
