from types import SimpleNamespace

import pytest

from backroom.backbone import aws, marks
from backroom.backbone.marks import Mark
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
    assert marks.claim("a", "first", 60) is None
    marks.annotate("a", "first", "done")
    assert marks.claim("a", "second", 60) == Mark("first", "done")


def test_an_expired_mark_is_free_though_dynamodb_still_has_it():
    marks.claim("a", "first", -1)
    assert marks.claim("a", "second", 60) is None


def test_a_holder_that_outlived_its_mark_cannot_touch_its_successors():
    marks.claim("a", "late", -1)
    marks.claim("a", "next", 60)
    marks.annotate("a", "late", "stale")
    marks.release("a", "late")
    assert marks.claim("a", "third", 60) == Mark("next")


def test_a_lock_keeps_others_out_until_it_is_left():
    with marks.lock("a", 60) as first:
        with marks.lock("a", 60) as second:
            pass
        with marks.lock("a", 60) as third:
            pass
    with marks.lock("a", 60) as fourth:
        assert (first, second, third, fourth) == (True, False, False, True)


def test_a_tick_runs_again_only_if_it_failed():
    outcomes = iter([0, 1])
    tick = marks.once_per_tick(lambda *_: 1 / next(outcomes))
    call = ({"time": "2027-01-01T00:00:00Z"}, SimpleNamespace(function_name="Sweeper"))
    with pytest.raises(ZeroDivisionError):
        tick(*call)
    assert tick(*call) == 1
    assert "skipped" in tick(*call)


def test_work_goes_on_when_the_table_is_lost(monkeypatch):
    monkeypatch.setenv("MARKS_TABLE", "gone")
    assert [marks.claim("a", holder, 60) for holder in ("first", "second")] == [None, None]
