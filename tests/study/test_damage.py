"""A study is called damaged when it is, and only then."""

import os
import random
import shutil
from pathlib import Path

import pytest

import cpmsolve as cpm
from tests.study.helpers import play, roster, seen, sql


def spoil(file, how):
    if how == "another program's":
        sql(file, "CREATE TABLE notes (text)")
    elif isinstance(how, bytes):
        file.write_bytes(how)
    else:
        play(cpm.Study(file, roster()), 2)
        if how == "newer":
            sql(file, "PRAGMA user_version = 4")
        else:
            os.truncate(file, file.stat().st_size - how)


@pytest.mark.parametrize(
    ("how", "message"),
    [
        (b"worker,task\n" * 100, "not a cpmsolve study"),
        (b"x", "not a cpmsolve study"),
        ("another program's", "not a cpmsolve study"),
        ("newer", "format version 4.*upgrade"),
        (8192, "damaged"),
        (512, "damaged"),
        (1, "damaged"),
    ],
)
def test_a_file_that_is_no_sound_study_is_named_and_left_alone(file, how, message):
    spoil(file, how)
    before = file.read_bytes()
    for game in None, roster():
        with pytest.raises(ValueError, match=message):
            cpm.Study(file, game)
    assert file.read_bytes() == before
    assert list(file.parent.iterdir()) == [file]


def everything(file):
    study = cpm.Study(file, read_only=True)
    history, keyed = study.history().to_csv(), seen(study.action(("day", 3)))
    return (
        history,
        keyed,
        [*map(seen, study.pending())],
        study.game.volume.tolist(),
        study.estimates()["observed"].tolist(),
    )


def flipped(file, flips):
    """Flips one bit at a time, in the bytes that are in use."""
    sql(file, "PRAGMA page_size = 512"), sql(file, "VACUUM")
    sound, rng = file.read_bytes(), random.Random(0)
    for place in rng.sample([place for place, byte in enumerate(sound) if byte and place >= 100], flips):
        file.write_bytes(sound[:place] + bytes([sound[place] ^ 1 << rng.randrange(8)]) + sound[place + 1 :])
        yield


FLIPS = pytest.mark.parametrize("flips", [40, pytest.param(600, marks=pytest.mark.release)])


@FLIPS
def test_a_flipped_bit_changes_no_answer_or_is_called_damage(file, flips):
    study = cpm.Study(file, roster(), learner=cpm.Thompson, seed=0)
    for day in range(8):
        action = study.ask(("day", day), game=study.game.replace(known=day) if day % 2 else None)
        study.tell(action, day / 7, count=1 + day) if day < 6 else study.observe(action.observed[0], 1)
    sql(file, "DELETE FROM snapshot")
    expected, errors = everything(file), []
    for _ in flipped(file, flips):
        try:
            assert everything(file) == expected
        except ValueError as error:
            errors.append(str(error))
    assert [error for error in errors if "is damaged" not in error] == []
    assert len(errors) > flips / 2


@FLIPS
def test_what_cannot_be_read_of_a_file_without_checksums_is_called_damage(file, flips):
    shutil.copyfile(Path(__file__).parent / "format_1" / "events.db", file)
    sql(file, "DELETE FROM snapshot")
    errors = []
    for _ in flipped(file, flips):
        try:
            study = cpm.Study(file, read_only=True)
            study.history(), study.pending()
        except ValueError as error:
            errors.append(str(error))
    assert [error for error in errors if "is damaged" not in error] == []
    assert len(errors) > flips / 4


@pytest.mark.parametrize(
    "change",
    ["UPDATE feedback SET y = '[0.25]'", "DELETE FROM feedback WHERE record = 2", "DELETE FROM actions"],
)
def test_a_row_that_was_changed_or_lost_is_damage(path, change):
    play(cpm.Study(path, roster(), seed=0), 3)
    sql(path, change)
    with pytest.raises(ValueError, match="is damaged"):
        cpm.Study(path).history()
