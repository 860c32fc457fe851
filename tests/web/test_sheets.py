import io
import json
import subprocess

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from pivotcore.specs.errors import InputError
from webapp.catalog.models import SavedObject
from webapp.catalog.object_sheet import read_objects

from .processes import Installation

HEADER = "Name,Length (mm),Height (mm),Width (mm),Mass (g)\n"
CLEAN = HEADER + "Pudding,110.5,35,89,150-220\nCrème,160,50,80,1200\n"
OBJECTS = [
    {"name": "Pudding", "length_m": 0.1105, "height_m": 0.035, "width_m": 0.089, "mass_kg": [0.15, 0.22]},
    {"name": "Crème", "length_m": 0.16, "height_m": 0.05, "width_m": 0.08, "mass_kg": 1.2},
]


def read(content):
    return [spec.given() for spec in read_objects(io.BytesIO(content), "a").objects]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\N{BYTE ORDER MARK}" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("1200", '"1,200"'),
        CLEAN.replace(HEADER, HEADER.upper()),
        CLEAN.replace("è", "e\N{COMBINING GRAVE ACCENT}").replace("89", "8\N{FULLWIDTH DIGIT NINE}"),
        "Boxes: length, height, width, mass\n" + CLEAN,
        CLEAN.replace("(g)", "(g),Weight class,Item").replace("220", '220,"light,\nor so",17'),
        "Shelf 2, measured in May\n\n" + CLEAN.replace("\nC", "\n,,,,\nC") + "\n\n",
        "mass_g_min,mass_g_max,name,length_cm,height_m,Width [mm],notes\n"
        "150,220,Pudding,11.05,0.035,89 mm,soft\n1200,1200,Crème,16,0.05,80,\n",
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_objects(text):
    assert read(text.encode()) == OBJECTS


def test_an_unclosed_quote_loses_no_rows_in_silence():
    with pytest.raises(InputError, match="row 2: a quote is not closed"):
        read(CLEAN.replace("(g)", "(g),Notes").replace("220", '220,"fragile').encode())


def test_a_workbook_gives_the_same_objects():
    book = openpyxl.Workbook()
    for row in [["Shelf"], [], HEADER.split(","), ["Pudding", 110.5, 35, 89, "150-220"], ["Crème", 160, 50, 80, 1200]]:
        book.create_sheet("Notes")
        book.worksheets[0].append(row)
    book.save(content := io.BytesIO())
    assert read(content.getvalue()) == OBJECTS


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CLEAN.replace("Length (mm)", "Length"), r"row 2, column 2 \(Length\): no unit"),
        (CLEAN.replace("(g)", "(mm)"), "row 2, column 5 .*does not fit"),
        (CLEAN.replace(",50,", ",,"), r"row 3, column 3 \(Height \(mm\)\): expected a number"),
        (CLEAN.replace("110.5", "110,5"), "row 2: has more cells"),
        (CLEAN.replace("160", "1600"), "row 3, column 2 .*must lie between"),
        (CLEAN.replace("Crème", "pudding"), "row 3, column 1 .*row 2 has the same name"),
        (HEADER + "Brick,160,50,80,5.000\n", "row 2, column 5 .*thousands separator"),
        (CLEAN.replace(",Mass (g)", ",Colour"), "no column for the mass"),
        ("just words", "no header row"),
        ("PK\x03\x04 cut short", "xlsx workbook"),
        ("x" * 1_000_001, "at most 1,000,000 bytes"),
    ],
    ids=range(11),
)
def test_what_is_ambiguous_is_named(text, named):
    with pytest.raises(InputError, match=named):
        read(text.encode())


def test_an_import_is_all_or_nothing_and_keeps_what_it_replaces(api):
    def send(text, query=""):
        return api("post", f"objects/import{query}", file=SimpleUploadedFile("a.csv", text.encode()))

    assert send(CLEAN + "Bad,1,1,1,1\n").status_code == 422
    assert send(CLEAN, "?dry_run=true").status_code == 200
    assert not SavedObject.objects.exists()
    send(CLEAN)
    assert [row["effect"] for row in send(CLEAN.replace("1200", "900")).json()] == ["unchanged", "updated"]
    assert [row["spec"]["mass_kg"] for row in api("get", "objects?archived=true").json()] == [1.2]


def test_the_command_prints_json_and_exits_with_2_on_bad_input(tmp_path):
    lab, sheet = Installation(tmp_path), tmp_path / "a.csv"
    sheet.write_text(CLEAN, "utf-8")
    assert json.loads(lab.command("objects", "import", sheet, "--json", "--dry-run")) == OBJECTS
    assert not lab.data.exists()
    assert lab.command("objects", "import", sheet).startswith("new       Pudding")
    sheet.write_text("nothing")
    with pytest.raises(subprocess.CalledProcessError, match="exit status 2"):
        lab.command("objects", "import", sheet)


def test_objects_and_tasks_are_duplicated_archived_and_restored(api, signed_in, task):
    saved = api("post", "objects", OBJECTS[0]).json()
    for noun, item_id, name in [("objects", saved["id"], "Pudding"), ("tasks", task.pk, "Tea box")]:
        signed_in.post(f"/{noun}/{item_id}/duplicate")
        signed_in.post(f"/{noun}/{item_id}/archive")
        assert [item["name"] for item in api("get", noun).json()] == [f"{name} (copy)"]
        api("patch", f"{noun}/{item_id}", {"archived": False})
        assert len(api("get", noun).json()) == 2
