"""Grouping names from Python."""

import json
import os
import random
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from te_ner.errors import DataWarning, InputError
from te_ner.names import NameGrouper
from te_ner.names.phylogeny.compiled import compiled

FIXTURES = Path(__file__).parent / "formats"
FAMILIES = [
    ["Barack Obama", "President Obama", "Obama, Barack", "Barak Obama", "BARACK OBAMA"],
    ["World Health Organization", "World Health Organisation", "WHO"],
    ["Mira Osk", "Dr. Mira Osk", "Mira  Osk "],
    ["Lund"],
]
NAMES = [name for family in FAMILIES for name in family]
each_method = pytest.mark.parametrize("method", ["families", "poster"])


def partition(rows):
    groups = {}
    for row in rows:
        groups.setdefault(row.group, set()).add(row.name)
    return sorted(map(sorted, groups.values()))


def assert_grouped(families):
    rows = NameGrouper().group([name for family in families for name in family])
    assert partition(rows) == sorted(map(sorted, families))


def test_variants_are_grouped():
    assert_grouped(FAMILIES)


@pytest.mark.parametrize(
    "families",
    [
        [["Владимир Набоков", "Набоков, Владимир", "Vladimir Nabokov"], ["Анна Ахматова", "Ахматова"]],
        [["北京大学", "北京大学附属"], ["上海", "上海市"], ["李娜"]],
        [["山西"], ["珊溪"]],  # both read "shanxi"
        [["نجيب محفوظ", "محفوظ"], ["أم كلثوم", "ام كلثوم"]],
        [["महात्मा गांधी", "गांधी"], ["रवीन्द्रनाथ ठाकुर"]],
        [["กรุงเทพมหานคร", "กรุงเทพมหานครฯ"], ["เชียงใหม่"]],
        [["서울특별시", "서울 특별시"], ["부산"]],
        [["Malmö", unicodedata.normalize("NFD", "Malmö"), "MALMO"], ["🙂"], ["???"]],
        [["Henry VIII", "King Henry VIII"], ["Henry VII"]],
    ],
)
def test_scripts_and_numbers(families):
    assert_grouped(families)


@each_method
def test_the_order_of_rows_does_not_matter(method):
    names = NAMES + NAMES[:3]
    expected = sorted(NameGrouper(method).group(names))
    for seed in range(3):
        assert sorted(NameGrouper(method).group(random.Random(seed).sample(names, len(names)))) == expected


@each_method
@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=12) | st.text("abAB 1.", max_size=8), max_size=12), st.integers(0, 12))
def test_any_names_give_a_forest(method, names, cut):
    grouper = NameGrouper(method, strictness=-20 * (method == "poster"))
    first = list(grouper.group(names[:cut]))
    rows = list(grouper.attach(names))
    assert rows[:cut] == first and [row.name for row in rows] == names
    by_name = {row.name: row for row in rows}
    for row in rows:
        assert (row.group is None) == (not row.name.strip())
        if row.group:
            assert 0 <= row.confidence <= 1 and by_name[row.canonical].group == row.group
            assert row.parent is None or by_name[row.parent].group == row.group
    for group in {row.group for row in rows} - {None}:  # a cycle would hide names from the tree
        assert len(str(grouper.tree(group)).split("\n")) == sum(r.group == group for r in by_name.values())


def test_a_pandas_column_keeps_its_index_and_gaps():
    column = pd.Series(["None", None, "NA", pd.NA, "none", " "], index=list("uvwxyz"), dtype=object)
    frame = NameGrouper().group(column).to_pandas()
    assert frame["group"].to_dict() == {"u": 1, "v": None, "w": 2, "x": None, "y": 1, "z": None}


@each_method
def test_counts_choose_the_canonical_name(method):
    names = ["Mira Louise Oskarsson", "Mira Louise Oskarson"]
    for counts, canonical in ([9, 1], names[0]), ([1, 9], names[1]):
        assert {row.canonical for row in NameGrouper(method).group(names, counts=counts)} == {canonical}


@each_method
def test_known_entities_are_neither_split_nor_joined(method):
    names = ["Springfield", "Springfield", "Mira Osk", "Tomas Berg", "Mira Osk"]
    rows = NameGrouper(method).group(names, entities=["IL", "MA", "p", "p", None])
    assert [row.group for row in rows] == [2, 3, 1, 1, 1]


def test_a_name_of_two_known_entities_is_in_doubt():
    rows = NameGrouper().group(["Springfield"] * 3, entities=["IL", "MA", ""])
    assert rows[2].confidence == pytest.approx(0.5, abs=0.01)


@each_method
def test_strictness_trades_recall_for_precision(method):
    counts = [len(partition(NameGrouper(method, strictness=s).group(NAMES))) for s in (-30, 0, 90)]
    assert counts[0] < counts[1] < counts[2]


def test_a_variant_follows_the_known_spelling_that_it_matches():
    grouper = NameGrouper()
    rows = grouper.group(["C++", "C#", "c++ "], entities=["a", "b", None])
    assert partition(rows) == [["C#"], ["C++", "c++ "]]
    assert grouper.attach(["c#"])[0].group == rows[1].group


def test_an_entity_that_looks_like_a_gap_is_reported():
    with pytest.warns(DataWarning, match="the entity 'NA' become one group"):
        NameGrouper().fit(["Osk", "Lund"], entities=["NA", "NA"])


def test_names_of_a_rare_script_are_not_joined_by_its_rarity():
    rng = random.Random(0)
    words = ["".join(rng.choice("bdklmnrst") + rng.choice("aeiou") for _ in range(4)) for _ in range(600)]
    latin = [f"{a} {b}" for a, b in zip(words[::2], words[1::2])]
    rare = "邓小平 习近平 李克强 王芳 周恩来 江泽民 毛泽东 김대중 박정희 이승만".split()
    assert len({row.group for row in NameGrouper().group(rare + latin)[: len(rare)]}) == len(rare)


def test_an_acronym_may_also_be_written_as_a_word():
    assert_grouped([["North Atlantic Treaty Organization", "NATO", "Nato"], ["Lund"]])


@pytest.mark.parametrize("arguments", [{"names": [Path("Osk")]}, {"names": list("abc"), "types": "PER"}])
def test_what_is_not_a_column_of_text_is_refused(arguments):
    with pytest.raises(InputError, match="must be text|for each name"):
        NameGrouper().group(**arguments)


def test_a_frame_has_the_files_own_columns(write):
    grouper = NameGrouper()
    frame = grouper.group(write("in.csv", "id,Name\n007,Mira Osk\n")).to_pandas()
    assert frame.iloc[0].tolist()[:4] == ["007", "Mira Osk", 1, "Mira Osk"]
    assert str(grouper.tree("MIRA OSK")) == "Mira Osk"


def test_one_huge_group_is_reported():
    names = [f"Mira Osk {a}{b}" for a in "bcdfghjk" for b in "aeouyrst"]
    with pytest.warns(DataWarning, match="holds 64 of 64 names"):
        NameGrouper(strictness=-40).group(names)


@each_method
def test_the_longest_names(method):
    long = " ".join(random.Random(0).choices(["mira", "oskar", "lund", "berg", "acme"], k=300))[:1000]
    rows = NameGrouper(method).group([long, "x" + long[1:], "Tomas"])
    assert [row.group for row in rows] == [1, 1, 2]
    with pytest.raises(InputError, match=r"names\[1\]: a name has at most 1,000"):
        NameGrouper(method).group(["Tomas", long + "x"])


@each_method
def test_a_saved_model_attaches_as_the_fitted_one(method, tmp_path):
    grouper, new = NameGrouper(method).fit(NAMES), ["The World Health Organization", "Tomas Berg"]
    grouper.save(tmp_path)
    rows = NameGrouper.load(tmp_path).attach(new)
    assert list(rows) == list(grouper.attach(new))
    assert [row.canonical[:12] for row in rows] == ["World Health", "Tomas Berg"]


@each_method
def test_models_of_format_1_still_open(method):
    grouper = NameGrouper.load(FIXTURES / f"names-{method}-1")
    rows = grouper.attach(["Osk", "Mira Oskarsson", "Lund"])
    assert [row.group for row in rows] == [2, 1, 3]


@pytest.mark.parametrize("sample", ["families-1", "poster-1", "families-2", "families-3"])
def test_a_saved_model_keeps_every_entry_and_what_it_learned(sample, tmp_path):
    NameGrouper.load(FIXTURES / f"names-{sample}").save(tmp_path)
    old, new = (
        json.loads((at / "catalogues.json").read_text())[""]
        for at in (FIXTURES / f"names-{sample}", tmp_path)
    )
    assert [cells[:7] for cells in new["entries"]] == [cells[:7] for cells in old["entries"]]
    learned = old["parameters"].keys() & {"model", "variation", "agreement", "same_key"}
    assert all(new["parameters"][name] == old["parameters"][name] for name in learned)


@pytest.mark.parametrize("version", [2, 3])
def test_a_model_keeps_its_evidence_and_decisions(version):
    names, cities = ["Mira Oskarsson", "Mira Oskarsson", "The Osk"], ["Lund", "Oslo", ""]
    rows = NameGrouper.load(FIXTURES / f"names-families-{version}").attach(names, evidence={"city": cities})
    assert [row.group for row in rows] == [1, 2, 3]


@pytest.mark.parametrize(
    "damage",
    [
        lambda part: part["entries"][0].pop(),
        lambda part: part["entries"].append(["Lund", "", 1, 9, 99, 0, 1.0]),
        lambda part: part["parameters"]["variation"]["whole"]["insert"].pop(),
        lambda part: part.pop("parameters"),
    ],
)
def test_a_damaged_model_is_refused(damage, tmp_path):
    file = shutil.copytree(FIXTURES / "names-families-1", tmp_path / "model") / "catalogues.json"
    content = json.loads(file.read_text())
    damage(content[""])
    file.write_text(json.dumps(content))
    with pytest.raises(InputError, match="damaged"):
        NameGrouper.load(file.parent)


def test_a_tree_names_an_acronym_from_either_end():
    for counts, edits in ([9, 1], "(acronym spelled out)"), ([1, 9], "(acronym)"):
        grouper = NameGrouper().fit(["WHO", "World Health Organization"], counts=counts)
        assert str(grouper.tree(1)).endswith(edits)


def test_markup_in_a_name_stays_text():
    grouper = NameGrouper()
    for shown in grouper.group(["<img src=x>", "<img src=x>."]), grouper.tree(1):
        assert "<img" not in shown._repr_html_() and "&lt;img" in shown._repr_html_()


def test_without_an_encoder_nothing_is_downloaded(python, tmp_path):
    program = """
from te_ner.errors import InputError
from te_ner.names import NameGrouper
assert NameGrouper(encoder=None).group(["Osk", "osk"])[1].group == 1
try:
    NameGrouper().group(["Mira", "Lund"])
except InputError as error:
    print(error)
"""
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    assert "--encoder none" in python(program, env=os.environ | offline, check=True).stdout


def test_loops_compile_where_no_cache_can_be_written():
    scope = {}
    exec("def double(x): return 2 * x", scope)  # numba cannot cache a function that has no file
    assert compiled(scope["double"])(4) == 8


def test_a_frame_has_numbers_where_the_input_has(write):
    frame = NameGrouper().group(["12", "Osk"], counts=[3, None], evidence={"zip": ["007", "12"]}).to_pandas()
    assert frame["count"].sum() == 3 and frame["name"].tolist() == ["12", "Osk"] and frame["zip"][0] == "007"
    frame = NameGrouper().group(write("in.csv", "name,share\nOsk,0.25\nLund,2\n")).to_pandas()
    assert frame["share"].sum() == 2.25


def test_a_stale_model_does_not_replace_a_newer_one(tmp_path):
    NameGrouper().fit(["Lund"]).save(folder := tmp_path / "model")
    first, second = NameGrouper.load(folder), NameGrouper.load(folder)
    for name in "Mira Osk", "Tomas Berg":
        first.attach([name])
        first.save(folder)
    with pytest.raises(InputError, match="another run has saved"):
        second.save(folder)
    assert str(NameGrouper.load(folder).tree("Mira Osk")) == "Mira Osk"


def test_imports_stay_light():
    program = """
import sys, te_ner.commands.names
assert not {"numba", "sklearn", "scipy"} & set(sys.modules)
assert te_ner.names.NameGrouper().group(["Osk", "osk"])[1].group == 1
assert not {"torch", "transformers", "te_ner.learn", "rapidfuzz", "altair"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
