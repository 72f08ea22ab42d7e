"""The `te-ner names` commands, on files as people save them."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from te_ner.commands.names import app
from te_ner.errors import DataWarning, InputError
from te_ner.names.saved import turn_at


def names(command):
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def column(title, path="out.tsv"):
    header, *rows = (line.split("\t") for line in Path(path).read_text("utf-8").split("\n")[:-1])
    return [row[header.index(title)] for row in rows]


def test_every_row_keeps_its_cells(write):
    lines = ["id\tWho\tnote", '007\t"Mira" Osk\t=1+1', "2\t\tblank", "3\t mira osk \t", "4\tNA\tNone"]
    write("in.tsv", "\n".join(lines))
    names("group in.tsv --out out.tsv --name-column who")
    written = Path("out.tsv").read_text().splitlines()
    assert [line.rsplit("\t", 4)[0] for line in written] == lines
    assert written[0].endswith("\tgroup\tcanonical\tparent\tconfidence")
    assert column("group") == ["1", "", "1", "2"]


@pytest.mark.parametrize(
    ("file", "content", "options"),
    [
        ("in.txt", "Osk, Mira\nLund\nMira Osk\n", ""),
        ("in.txt.gz", "\ufeffOsk, Mira\r\nLund\r\nMira Osk", ""),
        ("IN.CSV", '\ufeff\r\n"name", n\r\n"Osk, Mira",1,,\r\nLund\r\nMira Osk,2.0\r\n', "--count-column N"),
        ("in.csv", "name;n\nOsk, Mira;1\nLund;1\nMira Osk;2\n", "--delimiter ;"),
        ("in.csv", "name;n\nOsk, Mira;1\nLund;1\nMira Osk;2\n", ""),
        ("in.dat", "name\nOsk, Mira\nLund\nMira Osk\n", "--format tsv"),
    ],
)
def test_forms_of_one_list(write, file, content, options):
    names(f"group {write(file, content)} --out out.tsv {options}")
    assert column("name") == ["Osk, Mira", "Lund", "Mira Osk"]
    assert column("canonical") == ["Mira Osk", "Lund", "Mira Osk"]


def test_csv_output_runs_no_formula(write):
    write("in.csv", 'name,@note\n=cmd|x,-3.5\n=CMD|x,"two\nlines"\n+46 Lund, -x\n')
    names("group in.csv --out out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[1] == "'@note"
    assert [row[:2] for row in rows] == [
        ["'=cmd|x", "-3.5"],
        ["'=CMD|x", "two\nlines"],
        ["'+46 Lund", "' -x"],
    ]
    assert all(row[3].startswith("'") for row in rows)


def test_predicted_types_are_grouped_apart(write):
    def line(text, label):
        entity = {"start": 0, "end": len(text), "text": text, "label": label, "score": 0.9}
        return json.dumps({"text": text, "entities": [entity] if label else []})

    lines = [line("Lund", "PLACE"), line("No one.", None), line("Lund", "PERSON"), line("LUND", "PLACE")]
    write("in.jsonl", "\n".join(lines))
    names("group in.jsonl --out out.tsv --save model")
    assert list(zip(column("line"), column("group"))) == [("1", "2"), ("3", "1"), ("4", "2")]
    with pytest.raises(InputError, match=r"in groups \[1, 2\]"):
        names("tree model Lund")
    with pytest.warns(DataWarning, match="groups of their own"):
        names(f"attach model {write('more.txt', 'Lund')} --out out.tsv")


def test_attach_keeps_ids_and_saves_only_when_asked(write):
    write("old.txt", "Mira Osk\nLund")
    names("group old.txt --out old.tsv --save model")
    write("new.txt", "Tomas Berg\nOsk, Mira\nLund\nBerg, Tomas\n")
    names("attach model new.txt --out out.tsv")
    assert column("group", "old.tsv") == ["2", "1"] and column("group") == ["3", "2", "1", "3"]
    assert names("tree model --group 2") == "Mira Osk\n"
    names("attach model new.txt --out out.tsv --save model")
    assert names("tree model 'Mira Osk'") == "Mira Osk\n└─ Osk, Mira   (reordered)\n"


def test_two_attach_runs_at_once_keep_both_their_names(write):
    names(f"group {write('old.txt', 'Lund')} --out out.tsv --save model --encoder none")
    command = [sys.executable, "-c", "from te_ner.commands.names import app; app()", "attach", "model"]
    with turn_at("model"):  # both have started before either may read the model
        runs = [
            subprocess.Popen([*command, write(f"{k}.txt", name), "--out", f"{k}.tsv", "--save", "model"])
            for k, name in enumerate(["Mira Osk", "Tomas Berg"])
        ]
    assert [run.wait() for run in runs] == [0, 0]
    assert {names(f"tree model --group {k}") for k in (2, 3)} == {"Mira Osk\n", "Tomas Berg\n"}


def test_quotes_in_tsv_are_text_unless_it_is_read_as_a_spreadsheet(write):
    write("in.tsv", 'name\n"Osk, Mira"\n')
    with pytest.warns(DataWarning, match="in.tsv:2: the quotes around a cell are kept"):
        names("group in.tsv --out out.tsv")
    assert column("name") == ['"Osk, Mira"']
    names(r"group in.tsv --out out.tsv --format csv --delimiter '\t'")
    assert column("name") == ["Osk, Mira"]
    write("in.tsv", 'name\n"Weird Al\nVinyl 12"\n')
    names("group in.tsv --out out.tsv --format tsv")
    assert column("name") == ['"Weird Al', 'Vinyl 12"']


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_other_cells_of_a_csv_file_come_out_as_they_went_in(write, end):
    notes = ["a\r\nb\rc\nd", "x" * 200_000]
    write("in.csv", end.join(["name,note", *(f'Osk,"{note}"' for note in notes), ""]))
    names("group in.csv --out out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["note"] for row in csv.DictReader(file)] == notes


def test_a_column_called_group_is_kept(write):
    write("in.csv", "name,group\nOsk,admins")
    with pytest.warns(DataWarning, match="input_group"):
        names("group in.csv --out out.tsv")
    assert column("input_group") == ["admins"] and column("group") == ["1"]


@pytest.mark.parametrize(
    ("file", "content", "options", "message"),
    [
        ("in.txt", "Osk\n" + "x" * 1001, "", "in.txt:2: a name has at most 1,000"),
        ("in.txt", "Osk\nMalmö".encode("latin-1"), "", "in.txt:2: this is not UTF-8"),
        ("in.txt", "Osk\t3", "", "in.txt:1: this looks like a table"),
        ("in.txt", "Osk\t3", "--format txt", "in.txt:1: a cell holds a tab"),
        ("in", '{"text": "Osk", "entities": []}', "", "in:1: this looks like JSON; use --format jsonl"),
        ("in.txt", "Osk", "--out in.txt/out.tsv --save model", "cannot write there"),
        ("in.tsv", 'n\tname\tz\n"a\tb"\tOsk\t', "", "in.tsv:2: a quoted cell spans lines or tabs"),
        ("in.txt", "Osk", "--count-column n", "no columns"),
        ("in.txt", "Osk", "--method fuzzy", "families or poster"),
        ("in.txt", "Osk", "--strictness nan", "must be a number"),
        ("in.txt", "Osk", "--save .", "folder of its own"),
        ("in.csv", "name\n=Osk", "--out ./in.csv", "FILE and --out are the same file"),
        ("in.csv", "name\nOsk", "--entities out.tsv", "--out and --entities are the same file"),
        ("in.txt", "Osk", "--entities e.xlsx", "must be a .tsv or .csv"),
        ("in.txt", "Osk", "--encoder ./nowhere/at/all", "cannot load the model"),
        ("in.txt", "Osk", "--out out.xlsx", "must be a .tsv or .csv"),
        ("in.xlsx", "Osk", "", "cannot read names from 'xlsx'"),
        ("in.csv", "", "", "empty"),
        ("in.tsv", 'name\tn\n"Mira\nOsk"\t1', "", "in.tsv:2: a quoted cell spans lines"),
        ("in.csv", "Osk\nLund", "", "in.csv:1: no column 'name'"),
        ("in.csv", "name,name\na,b", "", "2 columns are called"),
        ("in.csv", "name,n\nOsk,1.200", "--count-column n", "in.csv:2: the count '1.200'"),
        ("in.jsonl", '{"text": "Osk"}', "", "in.jsonl:1: .* no 'entities'"),
        ("in.jsonl", '{"text": "", "entities": []}\n[', "", "in.jsonl:2: this is not a line of"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(write, file, content, options, message):
    with pytest.raises(InputError, match=message):
        names(f"group {write(file, content)} --out out.tsv {options}")
    assert [path.name for path in Path().iterdir()] == [file]
