"""Beyond the paper: fit its model by penalised maximum likelihood.

`geometry` places agents and items, `factors` is a second opinion on preferences, `selection`
chooses settings and blends the two, and `floor` is the best that any method could do.
"""
