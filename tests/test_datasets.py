import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import rankknn_lite as rk
from rankknn_lite import datasets


def answers(rankings):
    return pd.DataFrame(rankings.dense(rankings.ratings), rankings.agents, rankings.items)


def test_the_senate_agrees_with_the_public_record():
    votes = answers(datasets.senate())
    assert votes.shape == (101, 645)
    assert votes.index.str.fullmatch(r"[A-Z][a-z][A-Za-z]+ \([DRI]-[A-Z]{2}\)").all()
    rice_confirmed = votes["2005 vote 2"]
    assert rice_confirmed.value_counts().to_dict() == {1: 85, 0: 13}
    assert rice_confirmed["McCain (R-AZ)"] == 1
    assert rice_confirmed["Kerry (D-MA)"] == 0
    assert votes.loc["Menendez (D-NJ)"].filter(like="2005").isna().all()


def test_the_personality_inventory_holds_statements_and_nothing_about_the_people():
    table = answers(datasets.personality())
    assert table.shape == (4000, 135)
    assert set(np.unique(table)) == {1, 2, 3, 4, 5, 6}
    assert "Get angry easily." in table
    assert not {"age", "sex", "health", "education"} & set(table)


def test_the_two_sittings_are_matched_person_by_person():
    first, second = datasets.retest()
    assert first.agents.equals(second.agents)
    assert first.items.equals(second.items)
    assert min(first.lengths.min(), second.lengths.min()) > 0
    with_oneself = np.mean(answers(first).to_numpy() == answers(second).to_numpy())
    with_the_next = np.mean(answers(first).to_numpy()[1:] == answers(second).to_numpy()[:-1])
    assert with_oneself > with_the_next + 0.15


def test_the_survey_has_readable_items_and_equals_its_file():
    survey = datasets.gss_spending()
    assert {"Defence", "Space exploration", "Foreign aid"} <= set(survey.items)
    assert not survey.items.str.startswith("nat").any()
    from_file = rk.read(datasets.DATA / "gss-spending.csv.gz", better="higher")
    pd.testing.assert_frame_equal(answers(survey), answers(from_file.sorted()))
    assert datasets.gss_polviews().index.isin(survey.agents).all()


def test_too_high_a_minimum_is_named():
    with pytest.raises(ValueError, match="min_ratings"):
        datasets.movielens(10_000)


def test_loading_a_data_set_imports_no_reader():
    program = (
        "import sys, rankknn_lite as rk; rk.datasets.senate();"
        "assert 'rankknn_lite.readers' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
