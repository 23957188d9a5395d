"""Neither free text nor an e-mail address leaves a file, unless the user chose its column."""

from pathlib import Path

import pandas as pd
import pytest
from reading import follow_advice, keywords, offers, refusal, spelled

import rankknn_lite as rk

FILES = Path(__file__).parent / "exports" / "misleading"
SENTENCES = [f"secret {k}: my doctor told me to stop" for k in range(4)]
ADDRESSES = [f"secret{k}@example.org" for k in range(4)]
REMARKS = ["Secret", "secret diet", "Secret illness", "secret fear"]
ANSWERS = ["1,2,3", "3,1,2", "2,3,1", "1,3,2"]
PLACES = ["a,b,c", "b,c,a", "c,a,b", "a,c,b"]


def lines(header, *columns):
    return "\n".join([header, *map(",".join, zip(*columns, strict=True))]).strip() + "\n"


def long_table(heading, people):
    rows = [f"{who},{item},{len(who) % 3 + k}" for who in people for k, item in enumerate("abc")]
    return lines(f"{heading},item,rating", rows)


PRIVATE = {
    **{
        f"{kind} under {heading!r}": lines(f"{heading},a,b,c", cells, ANSWERS)
        for kind, cells in [("sentences", SENTENCES), ("addresses", ADDRESSES)]
        for heading in ["Comment", "Name", "user", "Username", "Response", ""]
    },
    "short remarks first": lines("Notes,a,b,c", REMARKS, ANSWERS),
    "short remarks without a heading": lines(",a,b,c", REMARKS, ANSWERS),
    "short remarks as a subject": lines("Subject,a,b,c", REMARKS, ANSWERS),
    "one address among names": lines("name,a,b,c", ["Al", "Bo", ADDRESSES[0], "Di"], ANSWERS),
    "beside orders": lines("Why?,1st,2nd,3rd", SENTENCES, PLACES),
    "no header": lines("", ADDRESSES, ANSWERS, SENTENCES),
    "no header, and orders": lines("", ADDRESSES, PLACES, SENTENCES),
    "a comment that is a number": lines("a,b,c,Why?", ANSWERS, ["7", *SENTENCES[1:]]),
    "comments that are mostly numbers": lines("a,b,c,Why?", ANSWERS, [*"789", SENTENCES[0]]),
    "two comments that agree": lines("a,b,c,Why?,And?", ANSWERS, SENTENCES, SENTENCES),
    "only comments": lines("id,Why?,And?", "1234", ["no", *SENTENCES[1:]], ["no", *REMARKS[1:]]),
    "comments with >": lines("a,b,c,Why?", ANSWERS, [f"{s} > {s[::-1]}" for s in SENTENCES]),
    "a comment in a grid": lines("Q [a],Q [b],Q [c],Q [other]", ANSWERS, SENTENCES),
    "comments under places": lines("id,1st choice,2nd choice", "1234", SENTENCES, REMARKS),
    "a comment in a broken order": lines("id,ranking", "12", ["a > b", f"{SENTENCES[0]} >"]),
    "comments as a long table's items": lines("user,Why?,rating", "uuvv", REMARKS, "1234"),
    "a mistyped address": lines("user,a,b,c", [f"secret{k}@school" for k in range(4)], ANSWERS),
    "a long table by address": long_table("email", ADDRESSES),
    "a long table whose users are addresses": long_table("user", ADDRESSES),
    "someone who answered twice": lines("user,a,b,c", ADDRESSES[:1] * 4, ANSWERS),
    "people across the top": lines(
        "item," + ",".join(ADDRESSES[:3]), "abc", ["1,1,2", "2,3,1", "3,2,3"]
    ),
}


@pytest.mark.parametrize("flags", ["--better lower", "--better lower --agent-column none"])
@pytest.mark.parametrize("text", PRIVATE.values(), ids=PRIVATE)
def test_nothing_private_is_shown_on_the_way_or_in_the_result(text, flags, write):
    _, seen = follow_advice(write(text), **keywords(flags))
    assert "secret" not in seen.lower()


@pytest.mark.parametrize(
    "text",
    [
        lines("id,1st,2nd", "123", ["a,b", "b,a", f"a,{SENTENCES[0]}"]),
        lines("id,1st,2nd", "12", [",".join(ADDRESSES[:2]), ",".join(ADDRESSES[1::-1])]),
    ],
    ids=["write-in", "addresses"],
)
def test_private_items_need_the_users_word(text, write):
    message = refusal(write(text))
    assert "secret" not in message
    assert "secret" in str(rk.read(write(text), **offers(message)[0]).items)


@pytest.mark.parametrize("command", ["neighbors", "complete"])
@pytest.mark.parametrize("name", ["01-comment-as-name.csv", "02-email-as-name.csv"])
def test_the_commands_number_people_and_say_how_to_name_them(command, name, cli):
    code, out, err = cli(command, FILES / name, "--better", "lower", "--method", "kt")
    assert code == 0
    assert out.splitlines()[1].startswith("1,")
    assert "--agent-column chooses" in err
    assert "PRIVATE" not in out + err
    assert "@" not in out + err


def test_numbers_keep_a_long_tables_people_apart(write):
    with pytest.warns(UserWarning, match="people are numbered"):
        rankings = rk.read(
            write(
                lines("user,item,rank", ["z@x.org,a,1", "y@x.org,a,2"])
                + "z@x.org,b,2\ny@x.org,b,1\n"
            )
        )
    assert spelled(rankings) == {"1": "a > b", "2": "b > a"}


def test_a_chosen_column_or_an_index_names_people(write):
    path = write(lines("Email,a,b,c", ADDRESSES, ANSWERS))
    assert rk.read(path, better="lower", agent_column="Email").agents.tolist() == ADDRESSES
    assert rk.read(pd.read_csv(path, index_col=0), better="lower").agents.tolist() == ADDRESSES
    nameless = write(lines(",a,b,c", ADDRESSES, ANSWERS))
    assert rk.read(nameless, better="lower", agent_column="1").agents.tolist() == ADDRESSES


@pytest.mark.parametrize(
    "heading", ["name", "Your name", "What is your name?", "Student ID", "Pupil", "Nombre", ""]
)
def test_plain_names_are_used(heading, write):
    names = ["Ana de la Cruz", "Dr. J. R. van Dyke", "o'neil", "王小明"]
    path = write(lines(f"{heading},a,b,c", names, ANSWERS))
    assert set(rk.read(path, better="lower").agents) == set(names)
