"""Settings that an earlier version stored, and this one no longer takes."""

import pytest

from backroom.backbone.stores import database as db


def store(section, value):
    sql = "INSERT INTO settings VALUES (:section, :value) ON CONFLICT (section) DO UPDATE SET value = excluded.value"
    db.run(sql, section=section, value=value)


@pytest.mark.parametrize(
    "outdated",
    [
        {"removed": 1},
        {"concurrency": 5000},
        {"deadline_seconds": "forever"},
        {"health": {"removed": True, "period_seconds": -1}},
        {"health": False},
        {"engines": {"retired": False}, "word": {"priority": ["retired"]}},
    ],
    ids=str,
)
def test_an_outdated_setting_gives_way_to_its_default_and_spares_the_rest(api, inside, outdated):
    defaults = api.get("/v1/settings")["conversion"]
    store("conversion", {"cache_days": 3} | outdated)
    assert api.get("/v1/settings")["conversion"] == defaults | {"cache_days": 3}
    assert api.set(conversion={"dedup_seconds": 7})["conversion"] == defaults | {"cache_days": 3, "dedup_seconds": 7}


def test_an_outdated_item_of_a_list_spares_the_others(api, inside):
    store("outbound", {"allow": ["files.internal:9000", "not an address"]})
    assert api.get("/v1/settings")["outbound"] == {"allow": ["files.internal:9000"]}
