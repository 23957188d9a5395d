"""Beyond the paper: a map for positions and neighbours, and a factor model for predictions.

`geometry` fits the map, `profiles` measures distances on it, and `factors` predicts. Both models
start from `directions`. `floor` gives the best neighbours that any method could find.
"""
