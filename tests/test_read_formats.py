import gzip
import hashlib
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import CLEAN

import rankknn_lite as rk
from rankknn_lite import datasets
from rankknn_lite.readers import entries, files

NAMES = "".join(f"# ALTERNATIVE NAME {k}: {name}\n" for k, name in enumerate("abcd", 1))
PREFLIB = (
    f"# NUMBER ALTERNATIVES: 4\n# NUMBER VOTERS: 6\n{NAMES}3: 1,{{4,3}},2\n1: 3,1\n2: 1,{{4,3}},2\n"
)
OLD = "4\n1,a\n2,b\n3,c\n4,d\n6,6,2\n3,1,{4,3},2\n1,3,1\n2,1,{4,3},2\n"
NETFLIX = "1:\n7,5,2005-01-01\n8,1,2005-01-02\n2:\n7,3,2005-01-03\n8,4,2004-02-01\n"
EXPORTS = Path(__file__).parent / "exports"
RATINGS = [(7, 1, 5), (8, 1, 1), (7, 2, 3), (8, 2, 4)]


def movielens(separator):
    return "".join(separator.join(map(str, [*row, 881250949])) + "\n" for row in RATINGS)


@pytest.mark.parametrize("text", [PREFLIB, OLD])
def test_preflib_counts_expand_into_agents(text, write):
    path = write(text, "votes.toi")
    rankings = rk.read(path)
    assert rankings.agents.tolist() == list("123456")
    assert rankings.order("6") == ["a", {"c", "d"}, "b"]
    assert rankings.order("4") == ["c", "a"]
    assert rk.read(path, unranked="last").order("4") == ["c", "a", {"b", "d"}]


def test_preflib_categories_may_be_empty_or_bare(write):
    assert rk.read(write(NAMES + "1: {}, 2, {1, 3}\n", "x.cat")).order("1") == ["b", {"a", "c"}]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("u.data", movielens("\t")),
        ("ratings.dat", movielens("::")),
        ("ratings.csv", "userId,movieId,rating,timestamp\n" + movielens(",")),
        ("combined_data_1.txt", NETFLIX),
    ],
)
def test_film_ratings(name, text, write):
    rankings = rk.read(write(text, name))
    assert [rankings.order(agent) for agent in "78"] == [["1", "2"], ["2", "1"]]
    assert rankings.ratings.tolist() == [5, 3, 4, 1]


@pytest.mark.parametrize(("name", "text"), [("x.txt", NETFLIX), ("x.csv", CLEAN)])
def test_blank_lines_count_in_line_numbers(name, text, write):
    with pytest.raises(rk.InputError, match=f"line {len(text.splitlines()) + 3}: the text"):
        rk.read(write(text + "\n  \n9,oops,oops\n", name))


def test_a_netflix_folder(write, tmp_path):
    first, second = NETFLIX.split("2:\n")
    write(first, "mv_0000001.txt")
    write("2:\n" + second, "mv_0000002.txt")
    write("1:\n7\n", "probe.txt")
    assert rk.read(tmp_path).order("8") == ["2", "1"]
    write("3:\n7,x,2005-01-01\n", "mv_0000003.txt")
    with pytest.raises(rk.InputError, match="line 10: the text"):
        rk.read(tmp_path)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("x.soi", PREFLIB.replace("1: 3,1", "1: 3,3"), "line 8: 'c' is ranked twice"),
        ("x.soi", PREFLIB.replace("1: 3,1", "1: 3,9"), "line 8: .*no alternative 9"),
        ("x.soi", PREFLIB.replace("1: 3,1", "1: {3,1"), "line 8: cannot read"),
        ("x.soi", PREFLIB.replace("1: 3,1\n", ""), "6 voters.*add up to 5"),
        ("x.soi", NAMES + "99999999999: 1,2\n", "limit of 5,000,000 voters"),
        ("probe.txt", "1:\n7\n8\n", "hold no ratings"),
        ("qualifying.txt", "1:\n7,2005-12-19\n", "hold no ratings"),
        ("u.data", movielens("\t") + "7\t3\n", "cut short"),
    ],
)
def test_errors_name_the_line(name, text, message, write):
    with pytest.raises(rk.InputError, match=message):
        rk.read(write(text, name))


def test_size_limits(write, monkeypatch):
    huge = write("", "huge.csv")
    with huge.open("wb") as stream:
        stream.truncate(5_000_000_000)  # sparse, so it takes no room
    with pytest.raises(rk.InputError, match="limit of 4,000,000,000 bytes"):
        rk.read(huge)
    huge.unlink()
    monkeypatch.setattr(entries, "MAX_OBSERVATIONS", 11)
    with pytest.raises(rk.InputError, match="limit of 11 observations"):
        rk.read(write(CLEAN))


def test_hostile_sizes_are_refused(write, monkeypatch):
    monkeypatch.setattr(files, "_LARGE", 10_000)
    for content, name, limit in [
        ("# NUMBER ALTERNATIVES: 5000000\n1: 1,2\n", "x.soi", "1,000,000 alternatives"),
        ("a" * 6_000_000 + "\n1\n", "x.csv", "characters in a line"),
        ("字" * 15_000_000 + "\n1\n", "x.csv", "characters in a line"),
        ("a," * 200_000 + "\n1\n", "x.csv", "100,000 columns"),
        (gzip.compress(CLEAN.encode() * 10_000), "x.csv.gz", "bytes unpacked"),
    ]:
        with pytest.raises(rk.InputError, match=limit):
            rk.read(write(content, name))
    with pytest.raises(rk.InputError, match="5,000,000 voters"):
        rk.read(write("1st,2nd,count\na,b,1e9\n"), count_column="count")


def pack(path, **members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return path


@pytest.mark.parametrize(
    ("name", "text"),
    [("u.data", movielens("\t")), ("ratings.csv", "userId,movieId,rating,time\n" + movielens(","))],
)
def test_a_movielens_folder_or_zip(name, text, write, tmp_path):
    write(text, name)
    write("films", "README")
    archive = pack(tmp_path / "ml.zip", **{f"ml/{name}": text, "ml/movies.csv": "id,title"})
    for source in (tmp_path, archive):
        assert rk.read(source).ratings.tolist() == [5, 3, 4, 1]


def test_of_two_movielens_files_one_is_read(write, tmp_path):
    write(movielens("::"), "ratings.dat")
    write(movielens("\t"), "u.data")
    assert rk.read(tmp_path).size == 4


def test_a_netflix_file_beside_its_zip_is_read_once(write, tmp_path):
    write(NETFLIX, "combined_data_1.txt")
    pack(tmp_path / "combined_data_1.txt.zip", **{"combined_data_1.txt": NETFLIX})
    assert rk.read(tmp_path).size == 4


SEEDS = [
    ("x.csv", CLEAN),
    ("x.csv", "id,a,b,c\n1,2,,3\n2,1,1,5\n"),
    ("x.csv", "id,1st,2nd\nu,a,b\nv,b,a\n"),
    ("x.csv", "id,ranking\nu,a > b = c\nv,c > a\n"),
    ("x.toi", PREFLIB),
    ("x.toi", OLD),
    ("x.txt", NETFLIX),
    ("x.dat", movielens("::")),
    *((p.name, p.read_text()) for p in sorted(EXPORTS.glob("[012]*.[ct]sv"))),
]
pieces = st.sampled_from([*',;:\t\n\r"{}>=#.-% \0', "", "0", "99", "NA", "é", "item", "rank"])
edits = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), pieces | st.text(max_size=2)), max_size=6
)


keywords = st.sampled_from(
    [
        {},
        {"no_header": True},
        {"layout": "orders"},
        {"layout": "long"},
        {"layout": "wide"},
        {"items": "*"},
        {"scale": "a,b,1,2"},
        {"duplicates": "best", "unranked": "last"},
        {"agent_column": "none"},
        {"count_column": "Count"},
    ]
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=400)
@given(st.sampled_from(SEEDS), edits, keywords)
def test_damaged_files_are_read_or_refused_but_never_crash(write, seed, edits, keywords):
    name, text = seed
    better = "higher" if len(edits) % 2 else "lower"  # orders refuse the one, and scales the other
    for where, length, piece in edits:
        start = int(where * len(text))
        text = text[:start] + piece + text[start + length :]
    try:
        rankings = rk.read(write(text, name), better=better, **keywords)
    except rk.InputError as error:
        assert name in str(error)
    else:
        assert rankings.lengths.max() >= min(len(rankings.items), 2)
        assert not rankings.to_frame().duplicated(["agent", "item"]).any()


def test_the_bundled_data_matches_its_checksums():
    for line in (datasets.DATA / "SHA256SUMS").read_text().splitlines():
        digest, name = line.split()
        assert hashlib.sha256((datasets.DATA / name).read_bytes()).hexdigest() == digest
    assert datasets.movielens(0).size == 100_004
    assert datasets.gss_spending().shape == (2348, 18)


def test_the_busiest_subset():
    films = datasets.movielens()
    subset = datasets.busiest(films, items=300, agents=50, min_ratings=100)
    assert subset.shape == (50, 300)
    assert subset.lengths.min() >= 100
    chosen = films.items.isin(subset.items)
    assert films.item_counts[chosen].min() >= films.item_counts[~chosen].max()
