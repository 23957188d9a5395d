import pandas as pd

from rankknn_lite._support.writing import to_csv


def test_numbers_are_rounded_in_a_column_of_objects_too():
    table = pd.DataFrame({"name": ["a", "b"], "share": [1 / 3, 2 / 3]}, dtype=object)
    assert to_csv(table, digits=3) == "name,share\na,0.333\nb,0.667\n"
