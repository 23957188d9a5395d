"""Turning a table that has its people across the top."""

from dataclasses import replace

import pandas as pd

from rankknn_lite.readers import vocabulary
from rankknn_lite.readers.cells import as_text
from rankknn_lite.readers.naming import find_one, item_names, select
from rankknn_lite.readers.options import Doubt, Options, listing
from rankknn_lite.readers.people import without_nobodies
from rankknn_lite.readers.table import Column, Table, sharing_words, stack


def turn(table: Table, options: Options) -> tuple[Table, Options]:
    """Make a row of each person's column. Also return the options that are yet to be obeyed."""
    options.refuse("agent_column", "count_column", reading="a table with people across the top")
    # `ignore` may name columns, which go now, and rows, which are columns afterwards.
    ignored = {column for name in options.ignore for column in select(table, name)}
    ignored_rows = tuple(name for name in options.ignore if not select(table, name))
    columns = [c for c in table.columns if c.kind != "empty" and c not in ignored]
    words = sharing_words([column for column in columns if not column.numeric])
    texts = [c for c in columns if c.kind == "text" and not c.repeats and c not in words]
    labels = find_one(table, replace(options, ignore=()), "item_column")
    labels = labels or next(iter(texts or columns), None)
    numeric = [c for c in columns if c.numeric and c.names and not c.called(vocabulary.ROW_NUMBER)]
    numeric = numeric or [column for column in columns if column.numeric]
    people = max([column for column in numeric if column is not labels], words, key=len)
    if not people or labels is None:
        raise Doubt("found no columns of people")

    table = without_nobodies(table, options, labels, people)
    others = [c for c in columns if c is not labels and c not in people and c.number > 0]
    notes = [f"left out {listing(others)}, as no person's answers"] if others else []
    labels, *people = table.again([labels, *people])
    grid, cells = stack(people)
    if labels in people or (labels.numeric and not people[0].numeric):  # each column is an order
        headings = [f"choice {place}" for place in range(1, len(grid) + 1)]
    else:
        headings = [labels.distinct[code] for code in labels.codes]
    rows = [item_names(people), *pd.Series(cells, dtype=object).to_numpy()[grid]]
    turned = []
    for k, (heading, row) in enumerate(zip(["name", *headings], rows, strict=True)):
        label = heading if table.keeps_types and not isinstance(heading, str) else None
        content = pd.Series(row, dtype=object).array, slice(None), labels.blank
        if heading != "":
            turned.append(Column(k, (as_text(heading),), *content, False, label, "row"))

    lines = pd.Index([column.number for column in people])
    result = Table(turned, lines, "column", table.keeps_types, notes=(*table.notes, *notes))
    obeyed: dict = {"ignore": ignored_rows, "item_column": None, "no_header": False}
    return result, replace(options, items=options.items or ("*",), **obeyed)
