"""What a completed conversion tells its caller about the result. docs/conversion.md lists the codes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ConversionWarning:
    """Something that the result may show differently from the document."""

    code: str
    detail: str
