import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile

import numpy as np
import oracles
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import CLEAN

import rankknn_lite as rk
from rankknn_lite.readers import cells, sheets, table

ORDERS = {"u": list("abc"), "v": list("abc"), "w": list("acb"), "x": list("cba")}
WIDE = "user,a,b,c\nu,5,3.5,1\nv,4,3,2\nw,5,1,2.5\nx,1,2,4\n"
CHOICES = "respondent,1st,2nd,3rd\nu,a,b,c\nv,a,b,c\nw,a,c,b\nx,c,b,a\n"
RANKS = rk.Rankings.from_orders(ORDERS).to_frame().to_csv(index=False)
HEADER, *LINES = CLEAN.splitlines()
HIGHER = {"better": "higher"}


def orders(rankings):
    return {agent: rankings.order(agent) for agent in rankings.agents}


def each_line(text, change):
    return "".join(change(line) + "\n" for line in text.splitlines())


SAME = {
    "clean": (CLEAN, {}),
    "shuffled": ("\n".join([HEADER, *LINES[::-1]]), {}),
    "spreadsheet export": (
        "\ufeffTasting panel;;\r\n;;\r\n"
        + CLEAN.replace(HEADER, HEADER.title())
        .translate(str.maketrans(",.", ";,"))
        .replace("\n", "\r\n")
        + ";;\r\n",
        {},
    ),
    "spaces": (CLEAN.replace(",", " "), {}),
    "aligned with spaces": (each_line(CLEAN, lambda line: "  " + line.replace(",", "    ")), {}),
    "titles of every width": ("Tasting\nClass, 7B\n\n" + CLEAN + "\n\n", {}),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    "old Mac line ends": (CLEAN.replace("\n", "\r"), {}),
    "separator hint": ("sep=|\n" + CLEAN.replace(",", "|"), {}),
    "utf-16": (CLEAN.encode("utf-16"), {}),
    "trailing commas": (HEADER + "\n" + ",\n".join(LINES) + ",\n", {}),
    "quoted after a space": (
        each_line(CLEAN, lambda line: '"' + line.replace(",", '", "') + '"'),
        {},
    ),
    "padded": (CLEAN.replace(",", " , "), {}),
    "repeated header": ("\n".join([HEADER, *LINES[:4], "", HEADER, *LINES[4:]]), {}),
    "other columns": (each_line(CLEAN, lambda line: "n," + ",".join(line.split(",")[::-1])), {}),
    "full-width digits": (CLEAN.replace("5", "５"), {}),
    "ranks": (RANKS, {}),
    "unusual value": (CLEAN.replace("rating", "liking"), HIGHER),
    "unusual names": (
        CLEAN.replace(HEADER, "taster,wine,points"),
        {"agent_column": "taster", "item_column": "wine", "value_column": "points", **HIGHER},
    ),
    "wide": (WIDE, HIGHER),
    "wide with blank corner": (WIDE.removeprefix("user"), HIGHER),
    "wide with title": ("Tasting, day one\n\n" + WIDE.replace("user", "taster"), HIGHER),
    "wide with ignored column": (
        each_line(WIDE, lambda line: line + ",7"),
        {"ignore": 7, **HIGHER},
    ),
    "choices": (CHOICES, {}),
    "numbered choices": (CHOICES.replace("1st,2nd,3rd", "Choice 1,choice_2,Third choice"), {}),
    "order column": ("who,ranking\nu,a > b > c\nv,a>b>c\nw,a ≻ c ≻ b\nx,c > b>a\n", {}),
}


@pytest.mark.parametrize(("content", "options"), SAME.values(), ids=SAME)
def test_every_form_gives_the_same_rankings(content, options, write):
    assert orders(rk.read(write(content), **options)) == ORDERS


def test_compressed_and_typed_files(write, tmp_path):
    paths = [
        write(m.compress(CLEAN.encode()), f"r.csv.{s}")
        for m, s in [(gzip, "gz"), (bz2, "bz2"), (lzma, "xz")]
    ]
    frame = pd.read_csv(io.StringIO(CLEAN))
    frame.to_csv(tmp_path / "r.csv.zip")
    frame.to_excel(tmp_path / "r.xlsx", startrow=2, startcol=1, index=False)
    frame.to_parquet(tmp_path / "r.parquet")
    for path in [*paths, *(tmp_path / f"r.{s}" for s in ["csv.zip", "xlsx", "parquet"])]:
        assert orders(rk.read(path)) == ORDERS


def test_a_parquet_index_names_the_agents(tmp_path):
    pd.DataFrame({"a": [1, 2, 3], "b": 2.5}, pd.RangeIndex(10, 40, 10)).to_parquet(
        tmp_path / "w.pq"
    )
    expected = {"10": ["b", "a"], "20": ["b", "a"], "30": ["a", "b"]}
    assert orders(rk.read(tmp_path / "w.pq", **HIGHER)) == expected


def test_data_frames_keep_their_labels():
    long = pd.read_csv(io.StringIO(CLEAN))
    wide = long.pivot(index="user", columns="item", values="rating")
    for frame in [
        long,
        long.set_index(["user", "item"]),
        long.iloc[::-1],
        wide,
        wide.reset_index(),
    ]:
        assert orders(rk.read(frame, **HIGHER)) == ORDERS
    numeric = pd.DataFrame({"userId": [0, 0], "movieId": [0, 10], "rating": [0, 1]})
    assert orders(rk.read(numeric)) == {0: [10, 0]}


@given(oracles.tables.filter(lambda t: t.shape[1] > 1 and (~np.isnan(t)).sum(axis=1).max() > 1))
def test_any_wide_table_survives_a_round_trip(tmp_path, table):
    expected = rk.Rankings.from_scores(table).to_frame()
    pd.DataFrame(table).to_csv(tmp_path / "t.csv", sep=";", decimal=",")
    for source in (pd.DataFrame(table), tmp_path / "t.csv"):
        actual = rk.read(source, items="*", missing="", **HIGHER).to_frame()
        assert actual.astype(int).to_numpy().tolist() == expected.to_numpy().tolist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Zoë", "Ñ", "Café’s €", "ß"])
def test_accents_survive(name, encoding, write):
    assert name in rk.read(write(CLEAN.replace("u,", name + ",").encode(encoding))).agents


def test_a_named_encoding(write):
    path = write(CLEAN.replace("u,", "Иван,").encode("cp1251"))
    assert "Иван" in rk.read(path, encoding="cp1251").agents


def test_labels_are_text(write):
    names = ["007", "7", "NA", "=1+1", "$a_$", "<b>"]
    rankings = rk.read(write(HEADER + "".join(f"\n{n},a,2\n{n},b,1" for n in names)))
    assert set(rankings.agents) == set(names)
    with pytest.raises(ValueError, match=r"Did you mean .*'007'"):
        rankings.order("07")
    assert rk.read(write("id,order\nu,<b> > =1+1 = $a_$")).order("u") == ["<b>", {"=1+1", "$a_$"}]


@pytest.mark.parametrize(
    ("cell", "options"),
    [("", {}), ("N/A", {}), ("99.0", {"missing": 99}), ("skip", {"missing": ["skip"]})],
)
def test_no_answer_is_unobserved(cell, options, write):
    assert rk.read(write(CLEAN.replace("u,c,1", f"u,c,{cell}")), **options).order("u") == ["a", "b"]


def test_options_that_resolve_doubt(write):
    assert rk.read(write(CLEAN + "u,a,0\n"), duplicates="last").order("u") == ["b", "c", "a"]
    assert rk.read(write(CHOICES + "u,c\n"), duplicates="last", unranked="last").order("u") == [
        "c",
        {"a", "b"},
    ]
    assert rk.read(write("a,b\n1,2\n"), agent_column="none", better="lower").order("1") == [
        "a",
        "b",
    ]
    doubtful = write("user;item;score\nu;a;1,250\nu;b;3\n")
    assert [rk.read(doubtful, decimal=mark).order("u")[0] for mark in ".,"] == ["a", "b"]
    assert rk.read(write("id,1st,2nd\nu,a,NA\nv,NA,a\nw,b,a\nx,a,b\n"), missing="").order("u") == [
        "a",
        "NA",
        "b",
    ]


def test_a_text_column_in_a_wide_table_is_left_out_and_said_to_be(write):
    text = each_line(WIDE, lambda line: line + ",fine").replace("c,fine", "c,note")
    rankings = rk.read(write(text), **HIGHER)
    assert (orders(rankings), rankings.reading.left_out) == (ORDERS, ("'note'",))


REFUSED = [
    (WIDE, {}, "better='higher'.*better='lower'"),
    (CLEAN.replace("rating", "liking"), {}, "better='higher'"),
    (CLEAN.replace("u,c,1", "u,a,1"), {}, "line 2, line 4: .*duplicates='last'"),
    (CLEAN.replace("3.5", "five"), {}, "line 3: the text .* not a number.*missing='any-text'"),
    (CLEAN.replace("3.5", "inf"), {}, "line 3: the text"),
    (CLEAN.replace("3.5", "1e999"), {}, "line 3: the text"),
    (CLEAN.replace("3.5", "3,5"), {}, "line 3: more cells than the header"),
    (CLEAN.replace("3.5", '"3,5"'), {}, "line .*not a number like the others"),
    (CLEAN.replace("u,b", 'u,"b'), {}, "line 3: broken quoting"),
    (CLEAN + 'y,a,"1', {}, "line 14: broken quoting"),
    (CLEAN + "Total,,31\n", {}, "line 14: this may be a total"),
    ("user;item;score\nu;a;1,250\nu;b;3\n", {}, "line 2: .* 1250 or 1.25.*decimal=','"),
    ("user,item,rating,rank\nu,a,1,2\nu,b,2,1\n", {}, "value_column='rank'"),
    (CLEAN.replace(HEADER, "taster,wine,points"), HIGHER, "item_column='wine'"),
    (CLEAN, {"value_column": "ratng"}, "Did you mean 'rating'"),
    (WIDE.replace("3.5", "x"), HIGHER, "line 2: the text under 'b'"),
    (WIDE + "Mean,4,2,2\n", HIGHER, "line 6: .*total"),
    (WIDE.replace(",c", ",a"), HIGHER, "two columns are called 'a'"),
    (WIDE.partition("\n")[2], HIGHER, "no_header=True"),
    (CHOICES.replace("w,a,c,b", "w,a,c,a"), {}, "line 4: 'a' is ranked twice"),
    (CHOICES + "u,c,b,a\n", {}, "line 2, line 6: .*duplicates='last'"),
    ("id,ranking\nu,a > b >\n", {}, "line 2: cannot read the order"),
    ("", {}, "holds no table"),
    (b"\x81\x8d\xff\x00\x01", {}, "`encoding`"),
]


@pytest.mark.parametrize(("content", "options", "message"), REFUSED, ids=[m for *_, m in REFUSED])
def test_errors_name_the_file_the_line_and_the_mend(content, options, message, write):
    with pytest.raises(rk.InputError) as stop:
        rk.read(write(content), **options)
    assert re.search(f"data.csv.*{message}", str(stop.value), re.S)


def test_containers_that_need_a_choice_or_are_broken(write, tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN))
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        frame.to_excel(book, sheet_name="May")
        frame.head(3).to_excel(book, sheet_name="June")
    assert len(rk.read(tmp_path / "two.xlsx", sheet="June")) == 1
    frame.assign(rating="=1+1").to_excel(tmp_path / "formulas.xlsx")
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("a.csv", CLEAN)
        archive.writestr("b.csv", CLEAN)
    for path, message in [
        (tmp_path / "two.xlsx", "sheet='June'"),
        (tmp_path / "formulas.xlsx", "line 2: a formula under .rating. has no stored"),
        (tmp_path / "two.zip", "holds 2 files"),
        (tmp_path / "absent.csv", "No such file"),
        (write(gzip.compress(CLEAN.encode())[:-9], "cut.csv.gz"), "cannot be opened"),
        (write(CLEAN, "text.xlsx"), "not an xlsx"),
        (write(CLEAN, "text.parquet"), "not a Parquet"),
    ]:
        with pytest.raises(rk.InputError, match=message):
            rk.read(path)


def test_a_long_table_leaves_its_other_columns_unexamined(write, monkeypatch):
    examined = []
    monkeypatch.setattr(table, "as_text", lambda cell: examined.append(cell) or cell)
    rk.read(write(each_line(CLEAN, lambda line: f"{line},review of {len(line)} words")))
    assert "u" in examined
    assert not any("review" in cell for cell in examined)  # a million would take seconds


def test_known_positions(write):
    assert rk.read_positions(write("place;agent\n-1,5;007\n;7\n")).to_dict() == {"007": -1.5}
    assert rk.read_positions(write(",x\nu,1.5\nv,-2\n")).to_dict() == {"u": 1.5, "v": -2}


def test_nested_lists_in_a_frame_stop_with_their_cause():
    frame = pd.DataFrame({"user": ["u", "v"], "ranking": [["a", ["b", "c"]], ["b", "a", "c"]]})
    with pytest.raises(rk.InputError, match="row 0: cannot read the order"):
        rk.read(frame)


def test_a_stop_says_if_it_describes_only_the_first_rows():
    with pytest.raises(rk.InputError, match=r"(?s)in the first 100,000 rows:.*0 to 99999"):
        rk.read(pd.DataFrame({"a": range(100_001), "b": range(100_001)}))


def test_a_damaged_or_strict_workbook_gives_one_message(tmp_path):
    pd.read_csv(io.StringIO(CLEAN)).to_excel(tmp_path / "good.xlsx")
    strict = b"purl.oclc.org/ooxml/spreadsheetml/main"
    for damage in [
        lambda name, data: data[:-40] if "sheet1" in name else data,
        lambda _, data: data.replace(b"schemas.openxmlformats.org/spreadsheetml/2006/main", strict),
    ]:
        with (
            zipfile.ZipFile(tmp_path / "good.xlsx") as good,
            zipfile.ZipFile(tmp_path / "bad.xlsx", "w") as bad,
        ):
            for name in good.namelist():
                bad.writestr(name, damage(name, good.read(name)))
        with pytest.raises(rk.InputError, match="damaged, or is Strict Open XML"):
            rk.read(tmp_path / "bad.xlsx")


def test_the_decimal_mark_leaves_typed_numbers_alone(tmp_path):
    frame = pd.DataFrame({"user": ["u"], "a": [1.125], "b": ["2,5"], "c": [3]})
    frame.to_excel(tmp_path / "x.xlsx", index=False)
    for source in (frame, tmp_path / "x.xlsx"):
        assert rk.read(source, decimal=",", **HIGHER).ratings.tolist() == [3, 2.5, 1.125]


def test_large_parquet_ids_stay_distinct_beside_a_null(tmp_path):
    import pyarrow.parquet

    ids = [2**53, 2**53, 2**53 + 1, 2**53 + 1, None]
    table = {"user": ids, "item": [*"abab", None], "rating": [1, 2, 2, 1, None]}
    pyarrow.parquet.write_table(pyarrow.table(table), tmp_path / "x.parquet")
    assert rk.read(tmp_path / "x.parquet").agents.tolist() == [str(2**53), str(2**53 + 1)]


def test_an_order_of_20_000_items_fits_in_one_cell(write):
    order, limit = [f"item {k}" for k in range(20_000)], csv.field_size_limit()
    assert rk.read(write("id,order\nu," + " > ".join(order))).indices.tolist() == [*range(20_000)]
    assert csv.field_size_limit() == limit


def test_a_line_break_in_a_cell_counts_as_a_line(write):
    with pytest.raises(rk.InputError, match="line 4: the text"):
        rk.read(write('user,item,rating\nu,"a\nb",1\nu,c,x\n'))


names = st.from_regex(r"[A-Z][a-zé,;'&]{1,3}( [0-9a-z]{1,2})?!", fullmatch=True)


@given(st.lists(names, min_size=2, max_size=6, unique=True), st.data())
def test_any_written_order_is_read_back(tmp_path, items, data):
    text, groups = items[0], [{items[0]}]
    for item in items[1:]:
        operator = data.draw(st.sampled_from([">", " > ", "≻", "  >", "=", " = "]))
        text += operator + item
        groups = [*groups[:-1], groups[-1] | {item}] if "=" in operator else [*groups, {item}]
    pd.DataFrame({"id": ["u"], "order": [text]}).to_csv(tmp_path / "x.csv", index=False)
    assert rk.read(tmp_path / "x.csv").order("u") == [g if len(g) > 1 else g.pop() for g in groups]


@given(st.floats(-1e12, 1e12), st.sampled_from(["{}", "{:,.3f}", "{:+.2e}", " {:.0f} "]))
def test_any_written_number_is_read_back(value, form):
    text = form.format(value)
    expected = float(text.replace(",", ""))
    assert cells.number(text) == expected
    assert cells.number(text.translate(str.maketrans(".,", ",.")), ",") == expected


@given(st.lists(st.lists(st.text('ab ,"\n', max_size=4), min_size=2, max_size=5), min_size=1))
def test_ragged_and_quoted_rows_split_as_the_csv_module_wrote_them(rows):
    rows = [[*"abc"], *([f"x{cell}x" for cell in row] for row in rows)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    sheet = sheets.from_text(text.getvalue().replace(" ", "_").encode())
    found = [list(filter(None, row)) for row in zip(*sheet.columns, strict=True) if any(row)]
    assert found == [[cell.replace(" ", "_") for cell in row] for row in rows]
    heights = [1 + "".join(row).count("\n") for row in rows]
    assert sheet.lines[: len(rows)].tolist() == np.cumsum([1, *heights[:-1]]).tolist()


@pytest.mark.parametrize("width", [8, 40, 300])
def test_many_short_rows_among_wide_ones_are_split(width):
    """Before version 3.1, pandas refuses such text or never returns."""
    lengths = np.random.default_rng(0).choice([0, 0, 1, 2, width], 2000)
    text = "".join(",".join("x" * length) + "\n" for length in lengths)
    sheet = sheets.from_text(text.encode())
    assert (np.array(sheet.columns) == "x").sum(axis=0).tolist() == lengths.tolist()


def test_an_empty_frame_holds_no_table():
    with pytest.raises(rk.InputError, match="holds no table"):
        rk.read(pd.DataFrame())


def test_a_formatted_empty_cell_far_away_is_no_part_of_a_workbook(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    for line in WIDE.splitlines():
        book.active.append(line.split(","))
    book.active["XFD40000"].number_format = "0.00"
    book.save(tmp_path / "x.xlsx")
    assert orders(rk.read(tmp_path / "x.xlsx", **HIGHER)) == ORDERS
