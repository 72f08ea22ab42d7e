"""Grouping names with a person's decisions and other columns, and the files for reviewing the result."""

import csv
import random
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from te_ner.commands.names import app
from te_ner.errors import DataWarning, InputError
from te_ner.names import NameGrouper

PEOPLE = ["Odile Farrowby", "Odile Farowby", "O. Farrowby", "Celia Drummock", "Norma Baker", "Marilyn Monroe"]


def run(command):
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0


def table(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def groups(rows):
    "The groups, numbered in the order in which they first appear."
    seen = {}
    return [seen.setdefault(row["group"] if isinstance(row, dict) else row.group, len(seen)) for row in rows]


def made_up(count, seed=0):
    rng = random.Random(seed)
    return [
        "".join(rng.choice("bdgklmnprstvz") + rng.choice("aeiou") for _ in range(4)).title()
        for _ in range(count)
    ]


def test_decisions_are_obeyed_and_are_sure():
    assert groups(NameGrouper().group(PEOPLE)) == [0, 0, 0, 1, 2, 3]
    decisions = [("Norma Baker", "Marilyn Monroe", True), ("Odile Farrowby", "Odile Farowby", "no")]
    rows = NameGrouper().group(PEOPLE, decisions=decisions)
    assert rows[0].group != rows[1].group and rows[4].group == rows[5].group
    assert rows[4].confidence == rows[5].confidence == 1
    assert {rows[4].parent, rows[5].parent} - {None} < set(PEOPLE[4:])


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 2), min_size=8, max_size=8), st.data())
def test_any_consistent_answers_hold_after_fit_and_attach(truth, data):
    names = ["Mira Osk", "MIRA OSK", "Myra Osk", "Osk", "Mira Osk Jr.", "Mira Osk Sr.", "Lund", "mira osk"]
    pairs = data.draw(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=6))
    decisions = [(names[a], names[b], truth[a] == truth[b]) for a, b in pairs]
    rows = NameGrouper().group(names, decisions=decisions)
    assert [rows[a].group == rows[b].group for a, b in pairs] == [same for *_, same in decisions]
    grouper = NameGrouper().fit(["Tomas Berg", "Mira Oskarsson"])
    rows = grouper.attach(names, decisions=decisions)
    assert [rows[a].group == rows[b].group for a, b in pairs] == [same for *_, same in decisions]


@pytest.mark.parametrize(("same", "size"), [("yes", 2), ("no", 1)])
def test_answers_carry_over_to_pairs_like_them(same, size):
    names = [name for firm in made_up(30) for name in (f"{firm} Holdings", f"{firm} Trading")]
    rows = NameGrouper().group(names, decisions=[(*names[k : k + 2], same) for k in range(0, 40, 2)])
    assert all(row.canonical.split()[0] == row.name.split()[0] for row in rows)
    assert abs(len({row.group for row in rows[40:]}) - 20 // size) <= 2


def test_a_yes_joins_the_groups_that_were_shown():
    names = [*PEOPLE, "Baker, Norma", "Norma J. Baker", "Marilyn Monro", "Monroe, Marilyn"]
    assert groups(NameGrouper().group(names))[4:] == [2, 3, 2, 2, 3, 3]
    rows = NameGrouper().group(names, decisions=[("Norma J. Baker", "Marilyn Monro", "yes")])
    assert groups(rows) == [0, 0, 0, 1, 2, 2, 2, 2, 2, 2]


def test_a_saved_model_obeys_in_a_later_attach(write):
    write("in.txt", "Odile Farrowby\nNorma Baker\n")
    write("said.csv", "name,other,same\nNorma Baker,Marilyn Monroe,yes\nOdile Farowby,Odile Farrowby,no\n")
    with pytest.warns(DataWarning, match="said.csv:2, said.csv:3: 2 decisions cannot be applied yet: 'Norma"):
        run("group in.txt --out out.csv --decisions said.csv --save model")
    write("more.txt", "Norma Baker\nMARILYN MONROE\nOdile Farrowby\nOdile Farowby\nThe Blonde\n")
    write("more.csv", "name,other,same\nThe Blonde,Marilyn Monroe,yes\n")
    run("attach model more.txt --out out.csv --decisions more.csv")
    assert groups(table("out.csv")) == [0, 0, 1, 2, 0]
    write("more.csv", "name,other,same\nNorma Baker,Marilyn Monroe,no\n")
    with pytest.raises(InputError, match="more.csv:2: .* the yes of the model's answer on 'Norma Baker'"):
        run("attach model more.txt --out out.csv --decisions more.csv")
    write("more.csv", "name,other,same\nNorma Baker,Odile Farrowby,yes\n")
    with pytest.raises(InputError, match="more.csv:2: .* attach never changes"):
        run("attach model more.txt --out out.csv --decisions more.csv")


def test_a_users_own_columns_survive_new_questions(write):
    write("in.txt", "\n".join(PEOPLE))
    write("said.csv", "by;Same;name;other\nme;no;Norma Baker;Celia Drummock\nask;;O. Farrowby;Norma Baker\n")
    run("group in.txt --out out.csv --decisions said.csv --doubts said.csv")
    header, *asked, answered, noted = Path("said.csv").read_text("utf-8-sig").splitlines()
    assert (header, answered) == ("by;Same;name;other", "me;no;Norma Baker;Celia Drummock")
    assert noted.startswith("ask;;") and asked and all(re.fullmatch(";;.+;.+", line) for line in asked)


def test_doubts_go_through_a_spreadsheet_and_back(write):
    write("in.txt", "=Odile Farrowby\n@O. Farrowby\nCelia Drummock\n'+Drummock, C.\n")
    run("group in.txt --out out.csv --doubts doubts.csv")
    asked = table("doubts.csv")
    assert len(asked) >= 2 and list(asked[0]) == ["name", "other", "same"]
    assert all(not row["same"] and not re.match("[-=+@]", row["name"] + row["other"]) for row in asked)
    pd.DataFrame(asked).assign(same=" No").to_csv("doubts.csv", sep=";", index=False, lineterminator="\r\n")
    run("group in.txt --out out.csv --decisions doubts.csv --doubts doubts.csv")
    assert groups(table("out.csv")) == [0, 1, 2, 3]
    kept = pd.read_csv("doubts.csv", sep=";").tail(len(asked))
    assert kept.to_dict("records") == [row | {"same": " No"} for row in asked]


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        ("A,B,yes\nB,C,yes\nD,A,yes\nC,A,no", "", "said.csv:5: .* said.csv:2, said.csv:3 makes them one"),
        ("A,B,no\nB,A,yes", "", "said.csv:2: .* said.csv:3"),
        ("A,A,no", "", "said.csv:2: .* the same name"),
        ("A,B,maybe", "", "said.csv:2: `same` must be yes, no or empty"),
        ("A,,yes", "", "said.csv:2: an answer needs both"),
        ("Osk, Mira,B,yes", "", "said.csv:2: 4 cells"),
        ("A,B,yes", "--entity-column id", "said.csv:2: .* contradicts the known entities"),
        ("A,C,no", "--entity-column id", "said.csv:2: .* contradicts the known entities"),
        ("A,B,yes", "--method poster", "poster method takes no"),
        ("", "--method poster --doubts d.csv", "poster method lists no doubts"),
        ("", "--decisions in.csv", "FILE and --decisions are the same file"),
        ("", "--decisions none.csv", "none.csv"),
        ("", "--out said.csv", "--out and --decisions are the same file"),
        ("", "--doubts d.xlsx", "must go to a .csv"),
        ("", "--report r.txt", "must be an .html"),
        ("", "--evidence-column town", "no column 'town'"),
        ("", "--evidence-column name", "cannot be a column of evidence"),
        ("", "--evidence-column id --evidence-column ID", "twice"),
    ],
)
def test_bad_answers_and_options_are_named_and_nothing_is_written(write, answers, options, message):
    write("in.csv", "name,id\nA,1\nB,2\nC,1\n")
    write("said.csv", f"name,other,same\n{answers}\n")
    with pytest.raises(InputError, match=message):
        run(f"group in.csv --out out.csv --decisions said.csv {options}")
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "said.csv"]


def test_a_city_parts_namesakes_and_joins_variants(write):
    rows = ["John Smith,Leeds", "John Smith,York", "JOHN SMITH,york ", "Jane Smith,Hull", "J. Smith,Hull"]
    write("in.csv", "\n".join(["name,city", *rows, *(f"{name},{name}" for name in made_up(20))]))
    run("group in.csv --out out.csv")
    assert groups(table("out.csv"))[:3] == [0, 0, 0]
    run("group in.csv --out out.csv --evidence-column City --save model")
    assert groups(table("out.csv"))[:5] == [0, 1, 1, 2, 2]
    write("more.csv", 'city,name\nLeeds,John Smith\nYork,John Smith\nYork,"Smith, John"\nBath,John Smith\n')
    run("attach model more.csv --out out.csv")
    assert groups(table("out.csv")) == [0, 1, 1, 2]
    with pytest.warns(DataWarning, match="has the column 'City' as evidence"):
        NameGrouper.load("model").attach(["Jane Smith"])


def test_a_yes_that_joins_namesakes_is_warned_of():
    names, cities = ["John Smith", "John Smith", "Jon Smith"], {"city": ["Leeds", "York", "York"]}
    with pytest.warns(DataWarning, match="joins every row of 'John Smith', although they differ in 'city'"):
        rows = NameGrouper().group(names, evidence=cities, decisions=[("John Smith", "Jon Smith", True)])
    assert groups(rows) == [0, 0, 0]


def test_a_no_leaves_the_rest_of_the_group_sure():
    names = ["Odile Farrowby", "Odile Farowby", "Odile Farrowbie", "Celia Drummock"]
    rows = NameGrouper().group(names, decisions=[("Odile Farrowby", "Odile Farrowbie", False)])
    assert groups(rows) == [0, 0, 1, 2] and min(row.confidence for row in rows) > 0.9


def test_answers_in_utf_16_are_not_replaced_and_the_cause_is_named(write):
    write("in.txt", "\n".join(PEOPLE))
    Path("said.csv").write_text("name,other,same\n", encoding="utf-16")
    with pytest.raises(InputError, match="not replaced: .*not UTF-8"):
        run("group in.txt --out out.csv --decisions said.csv --doubts said.csv")


def test_an_empty_cell_does_not_bridge_namesakes():
    rows = NameGrouper().group(["John Smith"] * 3, evidence={"city": ["Leeds", "York", None]})
    assert rows[0].group != rows[1].group and rows[2].confidence < 0.7


def test_a_column_of_noise_is_learned_to_be_noise():
    people = [f"{first} {last}" for first, last in zip(made_up(60, 1), made_up(60, 2))]
    names = [name for person in people for name in (person, person, person + "n")]
    rows = NameGrouper().group(names, evidence=pd.DataFrame({"row": range(180)}))
    assert groups(rows) == [k // 3 for k in range(180)]


def test_the_report_explains_joins_and_keeps_names_as_text(write):
    write(
        "in.csv",
        "name,city\n<b>Odile Farrowby,<i>\n<b>Odile Farowby,<i>\nOsk {{ 7 * 7 }},\nOSK {{ 7 * 7 }},\n",
    )
    run("group in.csv --out out.csv --report page.html --evidence-column city")
    page = Path("page.html").read_text()
    assert "4 names in 2 groups" in page and re.search(r"far?\[[-+]r\]", page) and "{{ 7 * 7 }}" in page
    assert "&lt;b&gt;Odile" in page and "<i>" not in page and not re.search('<script|src=|href="h', page)


def test_the_report_starts_with_the_remedy_and_the_weakest_joins(write, monkeypatch):
    monkeypatch.setattr("te_ner.names.files.page.MOST_LINES", 2)
    rows = NameGrouper().group(
        ["Odile Farrowby", "ODILE FARROWBY", "Farrowby, Odile", "Odile Farowby", "Farrowby"]
    )
    rows.write_report("page.html")
    page, weakest = Path("page.html").read_text(), min(rows, key=lambda row: row.confidence)
    shown = re.findall(r'class="join"><span><bdi>(.*?)<', page)
    assert shown[0] == weakest.name and "Left out: 2 joins" in page
    assert page.index("--decisions") < page.index("<details")
