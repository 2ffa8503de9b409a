from collections import defaultdict
from decimal import Decimal
from random import Random

import pytest

from backroom.pricing.rules import history, timeline
from backroom.pricing.rules.carts import search, totals
from backroom.pricing.rules.carts.blocks import solver
from backroom.pricing.rules.carts.totals import Question
from backroom.pricing.rules.display import receipts, rejections
from backroom.pricing.rules.display.quotes import Quoter
from backroom.pricing.rules.inputs.marketplaces import built_in
from backroom.pricing.rules.inputs.offers import Offers
from backroom.pricing.rules.inputs.usage import Shopper, Usage
from backroom.pricing.rules.storage import formats
from backroom.pricing.rules.values import times
from support import cart_oracle, oracle

NOW = times.instant_of("2027-01-01T00:00:00Z")
SHIPPING = {"shop": "shop", "amount": "4.95"}


def shop(prices, coupons=(), sku=None, usage=None, **lists):
    """SKUs named 0, 1 and so on. A coupon is related to the SKUs that its `on` lists, or else to all."""
    skus = [{"id": str(n), "price": p, "currency": "EUR", "shop": "shop"} | (sku or {}) for n, p in enumerate(prices)]
    coupons = [
        {"id": f"c{n}", "layer": "shop_coupon", "currency": skus[0]["currency"]} | c for n, c in enumerate(coupons)
    ]
    relations = [{"coupon": c["id"], "scope": "sku", "target": str(n)} for c in coupons for n in c.get("on", ())]
    relations += [{"coupon": each["id"], "scope": "all"} for each in coupons if "on" not in each]
    return Offers(defaultdict(list, skus=skus, coupons=coupons, relations=relations, **lists), built_in(), usage=usage)


def cart(offers, quantities=None, codes=(), tracks=(), region="", steps=search.STEPS):
    asked = dict(zip(offers.skus, quantities or [1] * len(offers.skus), strict=True))
    question = Question(asked, NOW, Shopper(codes), tracks, region)
    found = receipts.receipt(offers, question, totals.price(offers, question, steps))
    for part in (*found.lines, *found.freights):
        assert sum(Decimal(step.amount) for step in part.steps) == Decimal(part.total) >= 0
    assert sum(Decimal(part.total) for part in (*found.lines, *found.freights)) == Decimal(found.total)
    return found


def page(offers, region=""):
    built = timeline.build(*offers.terms("0"))
    digest, rules = formats.encode_rules(built.rules)
    read = formats.Decoder({digest: rules}).timeline(formats.encode_timeline(built), digest)
    return Quoter(read, history.begin(read, NOW), region=region).price(NOW)


def random_cart(random, lines, coupons):
    market, currency = random.choice(["generic"] * 4 + sorted(oracle.LAYERS)), random.choice(["CNY", "CNY", "JPY"])
    cent = oracle.CENTS[currency]

    def amount(*choices):
        return str(random.choice(choices) + cent * random.choice([0, 0, 1, 99]))

    def maybe(chance, **fields):
        return fields if random.random() < chance else {}

    layers = random.choices(oracle.LAYERS[market], k=random.randint(1, 4))
    offered = [
        {"id": f"c{n}", "layer": random.choice(layers), "on": random.sample(range(lines), random.randint(1, lines))}
        | random.choice(
            [
                {"amount": amount(3, 10, 25, 60)},
                {"amount": amount(3, 10)},
                {"percent": random.choice(["5", "12.5", "30", "100"])},
                {"percent": random.choice(["10", "20"])},
                {"percent": random.choice(["50", "100"]), "buy": random.randint(1, 2), "get": random.randint(1, 2)},
            ]
        )
        | maybe(0.5, min_spend=amount(20, 50, 100, 200), repeat=random.random() < 0.3)
        | maybe(0.15, cap=amount(4, 20))
        | maybe(0.15, min_quantity=random.randint(2, 4))
        | maybe(0.5, group=random.choice("ab"))
        for n in range(coupons)
    ]
    sales = [
        {"id": f"a{n}", "sku": str(n), "price": "8", "deposit": "5"} for n in range(lines) if random.random() < 0.1
    ]
    prices = [amount(9, 20, 45, 100) for _ in range(lines)]
    sku = {"marketplace": market, "currency": currency}
    return prices, offered, sku, sales, [random.choice([1, 1, 2, 3]) for _ in prices]


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.thorough) for seed in range(3, 40))]
)
def test_a_small_cart_costs_what_an_exhaustive_search_finds(seed, monkeypatch):
    random = Random(seed)
    monkeypatch.setattr(solver, "_MOST_NARROW_LINES", 1 + seed % 3)  # so that small carts have wide coupons too
    for _ in range(150):
        prices, coupons, sku, sales, quantities = case = random_cart(random, random.randint(1, 4), random.randint(1, 6))
        lines = []
        for n, (price, quantity) in enumerate(zip(prices, quantities, strict=True)):
            on_sale = any(sale["sku"] == str(n) for sale in sales)
            ids = {c["id"] for c in coupons if n in c["on"] and not (on_sale and c["layer"] == "jing")}
            unit, deposit = (Decimal(8), Decimal(5)) if on_sale else (Decimal(price), Decimal(0))
            lines.append({"unit": unit, "quantity": quantity, "floor": deposit * quantity, "coupons": ids})
        expected = cart_oracle.Search(sku["marketplace"], sku["currency"], lines, coupons).lowest()
        found = cart(shop(prices, coupons, sku, activities=sales), quantities)
        assert (Decimal(found.total), found.exact) == (expected, True), case
        assert sorted(each.coupon for each in (*found.applied, *found.rejected)) == [each["id"] for each in coupons]


@pytest.mark.parametrize("seed", range(2))
def test_a_cart_of_one_line_costs_what_a_simulation_says(seed):
    random = Random(seed)
    for _ in range(400):
        prices, coupons, sku, sales, (quantity,) = case = random_cart(random, 1, random.randint(0, 6))
        coupons += [
            {"id": f"f{n}", "free_freight": True, "min_spend": random.choice(["0", "15", "80"])}
            | random.choice([{}, {"cap": "2"}, {"min_quantity": 2}])
            for n in range(random.randint(0, 2))
        ]
        for coupon in coupons:
            coupon |= random.choice([{}, {}, {"track": "club"}, {"code": "Hi"}, {"budget": "12"}])
        sales += [{"id": "club", "sku": "0", "price": "19", "track": "club"}] * (random.random() < 0.3)
        taxes = [{"percent": "19", "included": random.random() < 0.5}, {"region": "AT", "percent": "20"}]
        freight = {"shop": "shop", "amount": "5", "free_from": "20", "free_after_discounts": random.random() < 0.5}
        offers = shop(prices, coupons, sku, activities=sales, taxes=taxes, freights=[freight])
        codes, track, region = random.choice([[], ["hi"]]), random.choice(["normal", "club"]), random.choice(["", "at"])
        built = timeline.build(*offers.terms("0", shopper=Shopper(codes)), quantity)
        single = Quoter(built, history.begin(built, NOW), track, region).price(NOW)
        found = cart(offers, [quantity], codes, {track} - {"normal"}, region)
        assert (found.total, found.goods, found.tax) == (single.total, single.goods, single.tax), case
        assert [step for part in (*found.lines, *found.freights) for step in part.steps] == single.steps, case
        lost = rejections.rejected(offers, built, track, NOW, (), region, Shopper(codes))
        assert [(each.coupon, each.code) for each in found.rejected] == [(each.coupon, each.code) for each in lost], (
            case
        )


def test_a_search_that_is_cut_short_says_so_and_is_no_worse_than_each_layer_in_turn():
    random, inexact = Random(0), 0
    for _ in range(5):
        prices, coupons, sku, _, quantities = random_cart(random, 20, 30)
        offers = shop(prices, coupons, sku)
        found, in_turn = cart(offers, quantities), cart(offers, quantities, steps=0)
        assert Decimal(found.total) <= Decimal(in_turn.total)
        assert found == cart(offers, quantities)
        inexact += not found.exact
    assert inexact


def usual_cart(random, lines):
    """Some offers on SKUs, three on categories, and a code for the whole shop."""
    prices = [f"{random.randint(3, 80)}.{random.choice([99, 95, 49])}" for _ in range(lines)]
    values = [{"percent": "10"}, {"percent": "15", "min_spend": "60", "cap": "25"}, {"amount": "10", "min_spend": "75"}]
    coupons = [{"layer": "instant", "percent": "25", "on": [n]} for n in random.sample(range(lines), lines // 3)]
    coupons += [
        {"layer": random.choice(["shop_promotion", "shop_coupon"]), "on": range(n, lines, 4)}
        | random.choice([*values, {"percent": "100", "buy": 2, "get": 1}])
        for n in range(3)
    ]
    nearly_all = {"amount": "30", "min_spend": str(int(sum(map(float, prices)) * 0.9))}
    coupons.append({"layer": random.choice(["shop_coupon", "platform_coupon"])} | random.choice([*values, nearly_all]))
    return prices, coupons


def test_a_usual_cart_of_up_to_twenty_lines_is_exact():
    random = Random(0)
    assert all(cart(shop(*usual_cart(random, lines))).exact for lines in range(5, 21) for _ in range(3))


def test_splitting_a_cart_into_blocks_finds_the_price_that_trying_every_choice_finds(monkeypatch):
    random = Random(1)
    shops = [shop(*usual_cart(random, random.randint(6, 10))) for _ in range(40)]
    by_blocks = [(cart(each).total, True) for each in shops]
    monkeypatch.setattr(solver.Solver, "run", lambda *_: False)
    assert [(found.total, found.exact) for found in (cart(each, steps=10**7) for each in shops)] == by_blocks


def test_a_smaller_coupon_is_taken_to_keep_a_later_threshold():
    coupons = [
        {"amount": "20", "min_spend": "100"},
        {"amount": "5", "min_spend": "100"},
        {"layer": "platform_coupon", "amount": "30", "min_spend": "90"},
    ]
    assert cart(shop(["60", "40"], coupons)).total == cart(shop(["5"] * 20, coupons)).total == "65.00"


HALF_OFF_THEN_A_TENTH = [
    {"layer": "shop_promotion", "percent": "50", "min_quantity": 3},
    {"percent": "10", "min_spend": "10"},
]


@pytest.mark.parametrize(
    ("offers", "quantity", "total"),
    [
        (shop(["100"], [{"layer": "shop_promotion", "percent": "20"}, {"amount": "10"}]), 1, "70.00"),
        (shop(["20"], freights=[{"shop": "shop", "amount": "10", "free_from": "70"}]), 2, "50.00"),
        (shop(["20"], [{"free_freight": True, "min_spend": "70"}], freights=[SHIPPING | {"amount": "10"}]), 4, "80.00"),
        (shop(["5"], HALF_OFF_THEN_A_TENTH, taxes=[{"percent": "20"}]), 2, "10.80"),
        (shop(["5"], HALF_OFF_THEN_A_TENTH, taxes=[{"percent": "20"}]), 3, "9.00"),
        (shop(["250"], [{"percent": "100", "buy": 2, "get": 2}]), 4, "500.00"),
    ],
    ids=["Sylius order", "Sylius freight", "Sylius free freight", "Vendure two", "Vendure three", "Medusa"],
)
def test_the_figures_of_other_engines(offers, quantity, total):
    assert cart(offers, [quantity]).total == total


def test_a_discount_is_spread_to_the_cent_as_vendure_spreads_it():
    found = cart(shop(["43", "14", "23"], [{"amount": "2.99"}]))
    assert [line.steps[1].amount for line in found.lines] == ["-1.61", "-0.52", "-0.86"]


def test_a_customer_in_two_groups_gets_the_offers_of_both():
    offers = shop(
        ["50", "50"], [{"amount": "5", "track": "staff"}, {"layer": "member", "amount": "7", "track": "club"}]
    )
    assert [cart(offers, tracks=each).total for each in ([], ["club"], ["club", "staff"])] == [
        "100.00",
        "93.00",
        "88.00",
    ]


def test_each_code_that_lost_has_a_reason():
    coupons = [
        {"code": "SHIP", "free_freight": True, "min_spend": "50"},
        {"code": "OLD", "amount": "5", "ends_at": "2026-01-01T00:00:00Z"},
        {"code": "GONE", "amount": "5", "uses": 1},
        {"code": "TWO", "percent": "100", "buy": 2, "get": 1},
        {"code": "JD", "amount": "5", "marketplace": "jd"},
    ]
    offers = shop(["25", "20"], coupons, usage={"c2": Usage(1, 500)}, freights=[SHIPPING])
    lost = {
        each.given_code: each for each in cart(offers, codes=[" ship", "old", "gone", "two", "jd", "tpyo"]).rejected
    }
    assert lost[" ship"].reason.startswith("add 5.00 more for free shipping")
    assert [each.code for each in lost.values()] == [
        "unknown_code",
        "min_spend",
        "ended",
        "used_up",
        "min_quantity",
        "marketplace",
    ]


@pytest.mark.parametrize(
    ("categories", "region", "tax"),
    [([], "", "19.00"), ([], "at", "20.00"), (["toys", "books"], "AT", "10.00"), (["books"], "ch", "7.00")],
)
def test_the_most_specific_tax_wins_and_then_its_region(categories, region, tax):
    taxes = [
        {"percent": "19"},
        {"region": "AT", "percent": "20"},
        {"region": "CH", "percent": "8.1"},
        {"category": "books", "percent": "7"},
        {"category": "books", "region": "AT", "percent": "10"},
    ]
    offers = shop(["100"], sku={"categories": categories}, taxes=taxes)
    assert page(offers, region).tax == cart(offers, region=region).tax == tax


def test_the_prior_price_has_the_tax_of_the_region_that_is_asked_for():
    sale = {"id": "a", "sku": "0", "price": "90", "starts_at": "2026-12-30T00:00:00Z"}
    price = page(shop(["100"], activities=[sale], taxes=[{"percent": "19"}, {"region": "CH", "percent": "8"}]), "ch")
    assert (price.goods, price.prior_price, price.reduction_percent) == ("97.20", "108.00", 10)


def test_an_included_tax_is_shown_and_not_added():
    price = page(shop(["80"], taxes=[{"sku": "0", "percent": "19", "included": True}]))
    assert (price.total, price.tax, len(price.steps)) == ("80.00", "12.77", 1)


def test_steps_have_titles_and_a_deposit_is_shown_apart_from_its_balance():
    sale = {"id": "a", "sku": "0", "price": "90", "deposit": "10", "deposit_worth": "20", "title": "Presale"}
    offers = shop(["100"], [{"amount": "5", "title": "Welcome"}], {"title": "Lamp"}, activities=[sale])
    price, two = page(offers), cart(offers, [2])
    assert [step.title for step in price.steps] == ["Lamp", "Presale", "Welcome"]
    assert (price.deposit, price.balance, two.deposit, two.balance) == ("10.00", "65.00", "20.00", "135.00")


@pytest.mark.parametrize(
    ("coupon", "total"),
    [({"amount": "10"}, "100.00"), ({"percent": "10"}, "95.00"), ({"layer": "instant", "amount": "4"}, "95.00")],
)
def test_a_cart_never_takes_more_than_is_left_of_a_budget(coupon, total):
    assert cart(shop(["50", "50"], [coupon | {"budget": "25"}], usage={"c0": Usage(2, 2000)})).total == total
