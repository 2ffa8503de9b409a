import itertools
from collections import defaultdict
from decimal import ROUND_HALF_UP, Decimal
from functools import partial
from random import Random
from zoneinfo import ZoneInfo

import pytest

from backroom.pricing.rules import history, ruleset, timeline
from backroom.pricing.rules.display import rejections
from backroom.pricing.rules.display.quotes import Quoter
from backroom.pricing.rules.inputs.marketplaces import built_in
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.search import choices, exact, greedy
from backroom.pricing.rules.storage import formats
from backroom.pricing.rules.values import money, times
from support import oracle

TRACKS = ["normal", "member", "first_order", "new_user"]


def day(number):
    return times.to_text(times.instant_of("2027-01-01T00:00:00Z") + number * times.DAY)


def offers(sku, coupons=(), marketplaces=None, **lists):
    sku = {"id": "sku", "currency": "CNY", "shop": "shop"} | sku
    coupons = [{"currency": sku["currency"], "layer": "shop_coupon"} | coupon for coupon in coupons]
    relations = [{"coupon": coupon["id"], "scope": "shop", "target": "shop"} for coupon in coupons]
    given = {"skus": [sku], "coupons": coupons, "relations": relations, **lists}
    return Offers(defaultdict(list, given), marketplaces or built_in())


def stored(found, quantity=1):
    built = timeline.build(*found.terms("sku"), quantity)
    digest, rules = formats.encode_rules(built.rules)
    decoder, document = formats.Decoder({digest: rules}), formats.encode_timeline(built)
    read, lazy = decoder.timeline(document, digest), decoder.timeline(document, digest, lazily=True)
    if isinstance(read.outcomes, list):
        assert lazy._replace(outcomes=[lazy.outcomes[case] for case in range(len(read.outcomes))]) == read
    return read._replace(quantity=quantity)


def quote(found, at=0, track="normal", region="", quantity=1):
    built = stored(found, quantity)
    return Quoter(built, history.begin(built, times.ALWAYS), track, region).price(times.instant_of(day(at)))


def random_case(random):
    """Few distinct amounts, close to the price and to each other, so that thresholds, ties and zero all happen."""
    market, currency = random.choice(sorted(oracle.LAYERS)), random.choice(["CNY", "CNY", "JPY", "KWD"])
    cent = oracle.CENTS[currency]
    price = random.choice([12, 99, 100, 250]) + cent * random.choice([0, 0, 1, 49, 99])

    def amount(*shares):
        return str((price * random.choice(shares) / 100).quantize(cent) + cent * random.choice([0, 0, 1]))

    def maybe(chance, **fields):
        return fields if random.random() < chance else {}

    def when():
        start = random.randrange(3)
        return (
            maybe(0.3, starts_at=day(start))
            | maybe(0.3, ends_at=day(start + random.randint(1, 2)))
            | maybe(0.2, track=random.choice(TRACKS[1:3]))
            | maybe(0.4, subsidy=True)
        )

    layers = (
        random.sample(oracle.LAYERS[market], random.randint(1, 3))
        + random.choices(oracle.LAYERS[market])
        + ["dong"] * (random.random() < 0.1)
    )
    coupons = [
        {"id": f"c{name}", "layer": random.choice(layers)}
        | random.choice(
            [{"amount": amount(0, 5, 5, 20, 45)}] * 2 + [{"percent": random.choice(["0.5", "12", "33.3", "90", "100"])}]
        )
        | maybe(0.6, min_spend=amount(30, 75, 90, 95, 100, 150, 290), repeat=random.random() < 0.3)
        | maybe(0.15, cap=amount(3, 20))
        | maybe(0.15, min_quantity=random.randint(1, 3))
        | maybe(0.6, group=random.choice("ab"))
        | when()
        for name in random.sample(range(30), random.randint(0, 7))
    ]
    activities = [
        {"id": f"a{n}", "sku": "sku", "price": amount(80, 80, 96, 100)}
        | maybe(0.4, deposit=amount(10), deposit_worth=amount(11, 30))
        | when()
        for n in range(random.randint(0, 2))
    ]
    sku = {"marketplace": market, "currency": currency, "price": str(price)} | maybe(
        0.3, purchase_limit=random.randint(1, 4)
    )
    return sku, coupons, activities, random.choice(["0", "0", "9.1"])


@pytest.mark.parametrize("seed", range(8))
def test_every_price_is_what_an_exhaustive_search_finds(seed, monkeypatch):
    if seed % 2:  # the way that is taken among many coupons
        monkeypatch.setattr(exact, "_FEW_COMBINATIONS", 0)
        monkeypatch.setattr(choices, "_FEW_OPTIONS", 0)
    random = Random(seed)
    for _ in range(250):
        sku, coupons, activities, tax = case = random_case(random)
        # Made progressive, the built-in policies stand for those that users write.
        progressive = sku["marketplace"] == "jd" and random.random() < 0.4
        policies = {"jd": built_in()["jd"].model_copy(update={"thresholds": "progressive"})} if progressive else None
        found = offers(sku, coupons, policies, activities=activities, taxes=[{"sku": "sku", "percent": tax}])
        at, track, quantity = random.randrange(4), random.choice(TRACKS), random.choice([1, 1, 2, 3])

        expected = partial(oracle.price, *case, day(at), track, progressive=progressive)
        price = quote(found, at, track, quantity=quantity)
        used = sorted(step.id for step in price.steps if step.id.startswith("c"))
        assert (Decimal(price.total), used) == expected(quantity)[:2], case
        assert sum(Decimal(step.amount) for step in price.steps) == Decimal(price.total)

        single, cent = expected()[0], oracle.CENTS[sku["currency"]]
        stock_ups = [
            ((expected(q)[0] / q).quantize(cent, ROUND_HALF_UP), q) for q in range(2, sku.get("purchase_limit", 6) + 1)
        ]
        each, units = min([(single, 1), *stock_ups])
        top_up = expected(top_up=True)[0]
        assert (price.stock_up, price.stock_up_quantity) == ((str(each), units) if units > 1 else (None, None)), case
        assert price.top_up == (str(top_up) if top_up < single else None), case

        lost = rejections.rejected(found, stored(found, quantity), track, times.instant_of(day(at)))
        assert sorted([*used, *(each.coupon for each in lost)]) == sorted(coupon["id"] for coupon in coupons)


@pytest.mark.parametrize("seed", range(3))
def test_the_shared_search_gives_what_the_exact_search_gives_for_each_case(seed, monkeypatch):
    def by_exact_search(policy, alternatives, unit_price, quantity, floor, _):
        found = [exact.search(policy, each, unit_price, quantity, floor, 10**9) for each in alternatives]
        return min(found, key=lambda each: (each[0], len(each[1]), sorted(each[1][::2])))

    random, policies = Random(seed), built_in()
    progressive = {name: each.model_copy(update={"thresholds": "progressive"}) for name, each in policies.items()}
    for _ in range(100):
        sku, coupons, activities, _ = case = random_case(random)
        given, quantity = (sku, coupons, progressive if seed else policies), random.choice([1, 1, 3])
        rules, terms = offers(*given, activities=activities).terms("sku")
        sharing = [terms._replace(price=terms.price * percent // 100) for percent in (100, 101, 110, 160)]
        shared = [timeline.build(rules, each, quantity).outcomes for each in sharing]
        with monkeypatch.context() as patch:
            patch.setattr(ruleset, "_MAX_PRECALCULATED", 0)
            patch.setattr(greedy, "best", by_exact_search)
            rules = offers(*given, activities=activities).rules("sku")
            for each, outcomes in zip(sharing, shared, strict=True):
                plain = timeline.build(rules, each, quantity).outcomes
                assert outcomes == [plain[number] for number in range(len(outcomes))], case


def test_intervals_cover_all_time_and_each_reads_the_same_throughout():
    random = Random(0)
    for _ in range(150):
        sku, coupons, activities, _ = random_case(random)
        built = stored(offers(sku, coupons, activities=activities))
        quoter = Quoter(built, history.begin(built, times.ALWAYS), "member")
        listed = [price.model_dump(exclude={"prior_price", "reduction_percent"}) for price in quoter.prices(0)]
        assert [None, *(each["ends_at"] for each in listed)] == [*(each["starts_at"] for each in listed), None]
        read = [
            quoter.price(times.instant_of(day(at))).model_dump(exclude={"prior_price", "reduction_percent"})
            for at in range(-1, 5)
        ]
        assert [price for price, _ in itertools.groupby(read)] == listed


def test_of_fifty_stacking_coupons_the_fewest_that_make_it_free_are_used():
    coupons = [{"id": f"c{n:02}", "layer": "jing", "amount": str(n)} for n in range(1, 51)]
    price = quote(offers({"marketplace": "jd", "price": "150"}, coupons))
    assert (price.total, [step.id for step in price.steps[1:]]) == ("0.00", ["c03", "c48", "c49", "c50"])


def test_a_quarter_off_19_99_is_14_99():
    assert (
        quote(offers({"price": "19.99"}, [{"id": "a", "percent": "25"}])).formula
        == "19.99 − 5.00 (shop coupon a) = 14.99"
    )


def test_stacked_coupons_never_go_below_zero_and_a_free_item_has_no_tax():
    coupons = [{"id": "a", "amount": "2"}, {"id": "b", "layer": "gift", "amount": "2"}]
    price = quote(offers({"price": "2.50"}, coupons, taxes=[{"sku": "sku", "percent": "19"}]))
    assert [step.amount for step in price.steps] == ["2.50", "-2.00", "-0.50"]


def test_top_up_counts_a_missed_cross_shop_threshold_by_its_share():
    coupons = [
        {"id": "a", "amount": "10"},
        {"id": "b", "layer": "cross_shop", "amount": "40", "min_spend": "300", "repeat": True},
    ]
    price = quote(offers({"marketplace": "taobao", "price": "100"}, coupons))
    assert (price.total, price.top_up, price.stock_up, price.stock_up_quantity) == ("90.00", "76.67", "83.33", 3)


@pytest.mark.parametrize(
    ("region", "quantity", "total"),
    [("", 1, "48.00"), ("elsewhere", 1, "48.00"), ("west", 1, "60.00"), ("", 2, "90.00"), ("west", 2, "110.00")],
)
def test_freight_is_by_region_and_free_from_the_price_before_coupons(region, quantity, total):
    freights = [{"shop": "shop", "amount": "8", "free_from": "100"}, {"shop": "shop", "region": "west", "amount": "20"}]
    found = offers({"price": "50"}, [{"id": "a", "amount": "10"}], freights=freights)
    assert quote(found, region=region, quantity=quantity).total == total


def test_a_coming_price_shows_from_its_preheat_on_and_is_not_payable_before_it_starts():
    sale = {"id": "a", "sku": "sku", "price": "80", "starts_at": day(5), "preheat_at": day(3)}
    found = offers({"price": "100"}, activities=[sale, {"id": "b", "sku": "sku", "price": "1", "starts_at": day(9)}])
    seen = [
        (price.total, price.upcoming and (price.upcoming.total, price.upcoming.starts_at))
        for price in (quote(found, at) for at in (2, 3, 5))
    ]
    assert seen == [("100.00", None), ("100.00", ("80.00", day(5))), ("80.00", None)]


@pytest.mark.parametrize("seed", range(5))
def test_the_prior_price_is_the_lowest_that_was_really_charged_in_thirty_days(seed):
    """Each recomputation brings a sale that may lie in the past, where only the first one's counts."""
    random, charged = Random(seed), []
    built = past = None
    for today in range(150):
        now = times.instant_of(day(today))
        if built is None or random.random() < 0.07:
            start = today + random.randint(-20, 20)
            sale = {
                "id": "a",
                "sku": "sku",
                "price": str(random.randint(1, 6)),
                "starts_at": day(start),
                "ends_at": day(start + 9),
            }
            new = stored(offers({"price": str(random.randint(5, 9))}, activities=[sale]))
            if past is None:
                earlier_days = (times.instant_of(day(n)) for n in range(-99, 0))
                charged = [Decimal(Quoter(new, history.begin(new, at)).price(at).total) for at in earlier_days]
            built, past = new, history.replace_timeline(past, built, new, now) if past else history.begin(new, now)
        price = Quoter(built, past).price(now)
        charged.append(Decimal(price.total))
        earlier = list(itertools.dropwhile(charged[-1].__eq__, reversed(charged)))[:30]
        assert price.prior_price == (str(min(earlier)) if earlier else None)
        reduced = earlier and charged[-1] < min(earlier)
        assert price.reduction_percent == (int(100 - 100 * charged[-1] / min(earlier)) if reduced else None)


@pytest.mark.parametrize(
    ("market", "coupon", "code"),
    [
        ("generic", {"currency": "USD"}, "currency"),
        ("generic", {"layer": "dong"}, "layer"),
        ("generic", {"starts_at": day(1)}, "not_started"),
        ("generic", {"ends_at": day(0)}, "ended"),
        ("generic", {"track": "member"}, "track"),
        ("generic", {"min_quantity": 2}, "min_quantity"),
        ("generic", {"layer": "gift", "min_spend": "80"}, "min_spend"),
        ("generic", {"layer": "instant"}, "outdone"),
        ("generic", {"layer": "gift", "amount": "0"}, "no_gain"),
        ("taobao", {"layer": "cross_shop"}, "excluded"),
        ("jd", {"layer": "jing"}, "deposit"),
        ("pinduoduo", {}, "subsidy"),
    ],
)
def test_a_coupon_that_lost_has_its_reason(market, coupon, code):
    coupons = [{"id": "won", "layer": "instant", "amount": "20"}, {"id": "lost", "amount": "1"} | coupon]
    sale = {"id": "a", "sku": "sku", "price": "90", "deposit": "5", "subsidy": True}
    found = offers({"marketplace": market, "price": "100"}, coupons, activities=[sale])
    codes = {
        each.coupon: each.code for each in rejections.rejected(found, stored(found), "normal", times.instant_of(day(0)))
    }
    assert codes["lost"] == code


@pytest.mark.parametrize(("currency", "text"), [("JPY", "1299"), ("USD", "1299.00"), ("KWD", "1299.000")])
def test_money_is_written_with_all_its_currencys_digits(currency, text):
    assert money.to_text(money.to_minor("1299", currency), currency) == text


def test_a_closing_date_includes_its_whole_day_even_when_the_clocks_change():
    berlin = ZoneInfo("Europe/Berlin")
    assert times.normalise("2027-03-28", berlin, False) == "2027-03-27T23:00:00Z"
    assert times.normalise("2027-03-28", berlin, True) == "2027-03-28T22:00:00Z"
    assert times.normalise("9999-12-31", berlin, True).startswith("9999")


def test_a_member_does_not_pay_more_for_a_sale_that_loses_the_free_freight():
    freights = [{"shop": "shop", "amount": "10", "free_from": "99"}, {"shop": "shop", "region": "near", "amount": "1"}]
    sale = {"id": "a", "sku": "sku", "price": "98", "track": "member"}
    found = offers({"price": "100"}, activities=[sale], freights=freights)
    assert [quote(found, track="member", region=region).total for region in ("", "near")] == ["100.00", "99.00"]


def test_the_prior_price_leaves_freight_out():
    sale = {"id": "a", "sku": "sku", "price": "38", "starts_at": day(5)}
    found = offers({"price": "42"}, activities=[sale], freights=[{"shop": "shop", "amount": "4.95", "free_from": "40"}])
    price = quote(found, 6)
    assert (price.total, price.goods, price.prior_price, price.reduction_percent) == ("42.95", "38.00", "42.00", 9)


@pytest.mark.parametrize("seed", range(3))
def test_a_timeline_that_is_priced_on_demand_or_starts_late_reads_as_the_whole_one(seed, monkeypatch):
    random = Random(seed)
    for _ in range(60):
        sku, coupons, activities, _ = random_case(random)
        found, at, track = offers(sku, coupons, activities=activities), random.randrange(4), random.choice(TRACKS)
        monkeypatch.setattr(ruleset, "_MAX_PRECALCULATED", 1000)
        expected = quote(found, at, track)
        monkeypatch.setattr(ruleset, "_MAX_PRECALCULATED", 0)
        assert quote(found, at, track) == expected
        moment = times.instant_of(day(at))
        late = timeline.build(*found.terms("sku", since=moment))
        assert not timeline.has_drifted(stored(found), late, moment)
        assert Quoter(late, history.begin(late, moment), track).price(moment).steps == expected.steps


def test_a_long_run_of_coming_coupons_is_not_priced_for_storing_or_for_reading_the_present(monkeypatch):
    coupons = [
        {"id": f"c{n}", "amount": str(1 + n % 9), "starts_at": day(n), "ends_at": day(n + 1)} for n in range(2000)
    ]
    searches, best = [], greedy.best
    monkeypatch.setattr(greedy, "best", lambda *given: searches.append(1) or best(*given))
    found = offers({"price": "100"}, coupons)
    assert (quote(found, 3).total, len(searches) < 50) == ("96.00", True)
    assert len(formats.encode_timeline(stored(found))) < 200
    assert quote(found, 1999).total == "98.00"
    searches.clear()
    out_of_reach = quote(offers({"price": "1"}, [coupon | {"min_spend": "7"} for coupon in coupons]), 3)
    assert (out_of_reach.starts_at, out_of_reach.ends_at, len(searches) < 50) == (None, None, True)


@pytest.mark.parametrize(("ended", "prior_price"), [(-400, None), (-3, "80.00")])
def test_a_crowd_of_coupons_from_before_the_sku_was_sent_is_priced_only_if_it_is_recent(
    ended, prior_price, monkeypatch
):
    coupons = [{"id": f"c{n}", "amount": str(1 + n % 20), "ends_at": day(ended - n // 10)} for n in range(1200)]
    searches, best = [], greedy.best
    monkeypatch.setattr(greedy, "best", lambda *given: searches.append(1) or best(*given))
    built, now = stored(offers({"price": "100"}, coupons)), times.instant_of(day(0))
    past = history.begin(built, now)
    assert len(searches) < (35 if prior_price else 6)
    assert Quoter(built, past).price(now).prior_price == prior_price
