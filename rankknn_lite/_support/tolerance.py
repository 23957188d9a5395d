"""How far a figure's numbers may move. It stands alone, so the runner need not load matplotlib."""

DEFAULT_TOLERANCE = 1e-6  # covers rounding on another CPU, and the six digits of a figure's CSV
