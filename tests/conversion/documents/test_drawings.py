"""What LibreOffice would leave out of slides and diagrams."""

from pathlib import Path

import pytest

from backroom.conversion.health import probes
from support import documents

_SPACES = (
    'xmlns:a14="http://schemas.microsoft.com/office/drawing/2010/main" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
_FRACTION = "<m:f><m:num><m:r><m:t>π+1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f>"


@pytest.mark.parametrize(("before", "shown"), [("", "π+12"), ("<a:r><a:t>Half: </a:t></a:r>", "Half:(π+1)/2")])
def test_a_slides_equation_is_shown_alone_or_among_text(api, before, shown):
    def with_equation(slide):
        start, end = slide.index(b"<p:sp>"), slide.index(b"</p:sp>") + 7
        shape = slide[start:end].decode()
        chosen = shape.replace("<a:r><a:t>title</a:t></a:r>", f"{before}<a14:m><m:oMath>{_FRACTION}</m:oMath></a14:m>")
        both = f'<mc:Choice Requires="a14">{chosen}</mc:Choice><mc:Fallback>{shape}</mc:Fallback>'
        return slide[:start] + f"<mc:AlternateContent {_SPACES}>{both}</mc:AlternateContent>".encode() + slide[end:]

    deck = documents.repacked(documents.slides("title"), **{"ppt/slides/slide1.xml": with_equation})
    assert api.printed(deck).replace(" ", "") == shown


def test_a_visio_label_whose_width_is_only_a_formula_is_shown(api):
    probe = (Path(probes.__file__).parent / "samples/probe.vsdx").read_bytes()
    cell = b'<Cell N="TxtWidth" F="TEXTWIDTH(TheText)"/><Text'
    assert (
        api.printed(documents.repacked(probe, **{"visio/pages/page1.xml": lambda old: old.replace(b"<Text", cell)}))
        == "probe"
    )
