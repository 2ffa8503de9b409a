"""`errors` names each field that a refusal is about, so that a client can show it in place."""

import pytest

from backroom.backbone.errors import FieldError, Permanent, located


def test_nested_locations_make_one_path_and_leave_the_fields_own_detail_alone():
    with pytest.raises(Permanent) as raised, located("items[0]"), located("instances", label=""), located("[1]", ""):
        raise Permanent("missing_value", "it is empty", path="texts.name")
    assert raised.value.detail == "items[0]: it is empty"
    assert raised.value.errors == [FieldError("items[0].instances[1].texts.name", "missing_value", "it is empty")]


def test_each_wrong_field_of_a_request_has_an_entry(api):
    refusal = api.refusal("POST", "/v1/keys", {"scopes": ["admin", "root"], "colour": "red"})
    assert {(each.path, each.code) for each in refusal.errors} == {
        ("name", "missing_field"),
        ("scopes[1]", "invalid_value"),
        ("colour", "unknown_field"),
    }
    assert all(f"{each.path}: {each.detail}" in refusal.detail for each in refusal.errors)


def test_a_wrong_setting_has_its_section_in_its_path(api):
    (error,) = api.refusal("PATCH", "/v1/settings", {"conversion": {"health": {"period_seconds": -1}}}).errors
    assert error.path == "conversion.health.period_seconds"


def test_an_error_about_no_field_has_no_entries(api):
    assert api.raw("GET", "/v1/jobs/none").json().keys() == {"title", "status", "code", "detail"}
