import json
import re

import pytest

from pivotcore.planning.feasibility import check_feasibility
from pivotcore.specs.errors import InputError
from pivotcore.specs.task import Task
from pivotlab.commands.check import check


def checked(**sections):
    return check_feasibility(Task.parse({"name": "Box", **sections}), draws=20)


@pytest.fixture
def task_file(tmp_path):
    path = tmp_path / "task.toml"
    path.write_text('name = "Box"\nrandomise = false\n', encoding="utf-8")
    return path


def test_an_easy_range_needs_about_the_boxs_weight():
    result = checked(object={"mass_kg": 0.2}, friction={"table": [0.2, 0.4]})
    assert (result.share, result.blockers) == (1, [])
    assert 0.8 < result.interval[0] < 1
    assert result.force.median_n == pytest.approx(0.2 * 9.81, rel=0.25)


def test_finds_where_the_table_gets_too_slippery():
    result = checked(object={"mass_kg": 0.1}, friction={"table": [0.005, 0.08]})
    (blocker,) = result.blockers
    assert result.interval[0] < 0.5 < result.interval[1]
    assert blocker.share == pytest.approx(1 - result.share)
    assert re.fullmatch(r"the table is too slippery below a friction of about 0\.04\d?", blocker.words)


@pytest.mark.parametrize(
    ("sections", "words"),
    [
        ({"object": {"mass_kg": 5}}, "the finger would have to pass the force limit of 20 N"),
        ({"friction": {"finger": 0.05}}, "the finger is too slippery below"),
        ({"friction": {"wall": 1.5}}, "the wall is too grippy above"),
        ({"skill": "pivot-free", "scene": {"lip_height_m": 0}}, "the table is too slippery below"),
    ],
)
def test_names_what_blocks_everything(sections, words):
    result = checked(randomise=False, **sections)
    assert (result.share, result.interval, result.force) == (0, (0, 0), None)
    assert [blocker.words[: len(words)] for blocker in result.blockers] == [words]


def test_command_prints_words(task_file, capsys):
    check(task_file)
    check(task_file, ["friction.table=0.01"])
    printed = capsys.readouterr().out
    for words in ("Box: 100% of the range", "The limit is 20 N", "Box: 0% of the range", "table is too slippery"):
        assert words in printed


def test_command_prints_nothing_but_json(task_file, capfd):
    check(task_file, ["limits.force_n=15"], as_json=True)
    printed = json.loads(capfd.readouterr().out)
    assert (printed["share"], printed["force_limit_n"]) == (1, 15)


def test_command_names_a_bad_field(task_file):
    with pytest.raises(InputError, match=r"object\.mass_kg"):
        check(task_file, ["object.mass_kg=-1"])
