from types import SimpleNamespace

import pytest

from backroom.backbone.stores import aws, locks
from support.api import unique


@pytest.fixture(autouse=True)
def table(moto, monkeypatch):
    monkeypatch.setenv("MARKS_TABLE", name := unique())
    aws.client("dynamodb").create_table(
        TableName=name,
        BillingMode="PAY_PER_REQUEST",
        AttributeDefinitions=[{"AttributeName": "name", "AttributeType": "S"}],
        KeySchema=[{"AttributeName": "name", "KeyType": "HASH"}],
    )


def test_the_second_claim_is_told_who_holds_the_mark():
    assert locks.acquire("a", "first", 60, note="done") is None
    assert (locks.acquire("a", "second", 60, note="late"), locks.note_of("a")) == ("first", "done")


def test_an_expired_mark_is_free_though_dynamodb_still_has_it():
    locks.acquire("a", "first", -1, note="old")
    assert locks.note_of("a") is None
    assert locks.acquire("a", "second", 60) is None


def test_a_holder_that_outlived_its_mark_cannot_touch_its_successors():
    locks.acquire("a", "late", -1)
    locks.acquire("a", "next", 60)
    locks.release("a", "late")
    assert locks.acquire("a", "third", 60) == "next"


def test_a_lock_keeps_others_out_until_it_is_left():
    with locks.holding("a", 60) as first:
        with locks.holding("a", 60) as second:
            pass
        with locks.holding("a", 60) as third:
            pass
    with locks.holding("a", 60) as fourth:
        assert (first, second, third, fourth) == (True, False, False, True)


def test_a_tick_runs_again_only_if_it_failed():
    outcomes = iter([0, 1])
    tick = locks.once_per_tick(lambda *_: 1 / next(outcomes))
    call = ({"time": "2027-01-01T00:00:00Z"}, SimpleNamespace(function_name="Sweeper"))
    with pytest.raises(ZeroDivisionError):
        tick(*call)
    assert tick(*call) == 1
    assert "skipped" in tick(*call)


def test_work_goes_on_when_the_table_is_lost(monkeypatch):
    monkeypatch.setenv("MARKS_TABLE", "gone")
    assert [locks.acquire("a", holder, 60) for holder in ("first", "second")] == [None, None]
    assert locks.note_of("a") is None
