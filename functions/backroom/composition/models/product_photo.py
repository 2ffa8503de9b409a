"""A photo of the blank product, on which the shopper's widget shows the artwork. It is never printed."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from backroom.backbone.models import Model, Source

_Fraction = Annotated[float, Field(ge=-1, le=2)]  # a corner may lie outside the photo


class Mug(Model):
    sag: float = Field(
        default=0.05,
        ge=-0.5,
        le=0.5,
        description="How far the middle of the top and bottom edges lies below the corners, as a share of the width",
    )


class Placement(Model):
    corners: list[tuple[_Fraction, _Fraction]] = Field(
        min_length=4,
        max_length=4,
        description="The artwork's, clockwise from its top left, in fractions of the photo. On a mug, on its outline",
    )
    mug: Mug | None = Field(default=None, description="The artwork wraps round a cylinder")
    page: int = Field(default=1, ge=1, description="Which of the template's pages is shown")
    shaded: bool = Field(
        default=True, description="The product's shadows show through the artwork. Turn it off for a dark product"
    )

    @model_validator(mode="after")
    def _is_convex_and_clockwise(self) -> Self:
        for index in range(4):
            (ax, ay), (bx, by), (cx, cy) = (self.corners[(index + step) % 4] for step in range(3))
            if (bx - ax) * (cy - by) - (by - ay) * (cx - bx) <= 0:
                raise ValueError("`corners` must go clockwise round the artwork, and its sides may not cross")
        return self


class ProductPhoto(Placement):
    source: Source
