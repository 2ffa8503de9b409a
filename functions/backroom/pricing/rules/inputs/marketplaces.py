"""Marketplace policies, which say how coupons combine. The built-in ones are in marketplaces.json."""

import functools
import json
import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from backroom.backbone.models import Model
from backroom.pricing.rules.terms import Layer, Policy
from backroom.pricing.rules.values import money
from backroom.pricing.rules.values.money import Amount, Currency

Word = Annotated[str, Field(pattern=r"^[\w.-]{1,100}$")]
_MOST_CHOICES = 64


class LayerPolicy(Model):
    name: Word
    percent_of: Literal["price", "remaining"] = "remaining"
    rounding: Literal["half_up", "down"] = "half_up"
    round_up_to_whole_from: Amount | None = Field(
        default=None, description="From this unit price on, a percentage rounds up to a whole unit of the currency"
    )
    per_unit: bool = Field(default=False, description="A value is worked out on one unit, and multiplied")
    stacking: Literal["one", "all", "one_per_group"] = "one"
    with_deposit: bool = Field(default=True, description="Whether it applies while the price needs a deposit")
    tops_up: bool = Field(default=False, description="Whether its missed thresholds count towards `top_up`")

    @model_validator(mode="after")
    def _well_defined(self) -> Self:
        special = self.per_unit or self.stacking != "one" or self.round_up_to_whole_from is not None
        if special and self.percent_of != "price":
            raise ValueError('a layer that stacks, works per unit or rounds up needs `percent_of: "price"`')
        return self


class Marketplace(Model):
    id: Word | None = Field(default=None, description="Taken from the URL, so a policy can be copied as it was read")
    currency: Currency | None = Field(default=None, description="Of a new SKU that names none")
    thresholds: Literal["parallel", "progressive"]
    layers: list[LayerPolicy] = Field(min_length=1, max_length=20)
    exclusive: list[Annotated[list[Word], Field(max_length=20)]] = Field(
        default=[], max_length=200, description="Of each list, one layer at most is used"
    )
    subsidy_only: bool = Field(default=False, description="A subsidised sale takes only subsidised coupons")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = [layer.name for layer in self.layers]
        if len(set(names)) < len(names) or {"price", "activity", "tax", "freight"} & set(names):
            raise ValueError("each layer needs a name of its own, other than price, activity, tax and freight")
        if unknown := [name for rivals in self.exclusive for name in rivals if name not in names]:
            raise ValueError(f'`exclusive` names "{unknown[0]}", which is not one of the layers')
        if math.prod(max(1, len(rivals)) for rivals in self.exclusive) > _MOST_CHOICES:
            raise ValueError(f"`exclusive` may allow at most {_MOST_CHOICES} choices in all")
        return self

    def policy(self, currency: str) -> Policy:
        layers = [
            Layer(
                name=layer.name,
                of_price=layer.percent_of == "price",
                per_unit=layer.per_unit,
                rounds_down=layer.rounding == "down",
                whole_from=None if (limit := layer.round_up_to_whole_from) is None else money.to_minor(limit, currency),
                stacking=layer.stacking,
                with_deposit=layer.with_deposit,
                tops_up=layer.tops_up,
            )
            for layer in self.layers
        ]
        return Policy(
            self.thresholds == "progressive", layers, self.exclusive, self.subsidy_only, 10 ** money.digits(currency)
        )


@functools.cache
def built_in() -> dict[str, Marketplace]:
    found = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    return {name: Marketplace(**policy, id=name) for name, policy in (found | {"tmall": found["taobao"]}).items()}
