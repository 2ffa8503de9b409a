from backroom.pricing.rules import terms
from backroom.pricing.rules.inputs import records


def test_a_fields_type_decides_how_it_is_read():
    assert set(records.AMOUNTS) >= {"price", "amount", "min_spend", "cap", "deposit", "deposit_worth", "free_from"}
    assert set(records.MOMENTS) >= {"starts_at", "ends_at", "preheat_at", "updated_at"}
    assert set(records.COUNTS) >= {"min_quantity", "purchase_limit"}
    assert set(records.FLAGS) >= {"deleted", "repeat", "subsidy"}
    assert {"percent", "title", "id"}.isdisjoint(records.AMOUNTS + records.MOMENTS + records.COUNTS + records.FLAGS)


def test_every_term_of_a_coupon_comes_from_a_field_of_its_record():
    assert set(terms.Coupon._fields) - set(records.Coupon.model_fields) == {"rate"}  # which comes from `percent`
