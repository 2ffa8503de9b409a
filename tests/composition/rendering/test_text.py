"""Layout, with the installed fonts."""

import io
from unittest.mock import Mock

import numpy as np
import pytest
from fontTools import subset
from fontTools.ttLib import TTFont
from hypothesis import given
from hypothesis import strategies as st

from backroom.backbone.errors import Permanent
from backroom.composition.models.design import Design, Print
from backroom.composition.models.order import Instance
from backroom.composition.rendering.photos import cropping
from backroom.composition.rendering.text import fonts, typesetting
from backroom.composition.rendering.text.fonts import FontLibrary
from backroom.composition.rendering.text.layout import Text
from backroom.composition.scene import geometry, paper
from backroom.composition.slots import merge

WORDS = ["Geneviève", "Александра", "مرحبا", "שלום", "नमस्ते", "สวัสดี", "👩‍👩‍👧", "🇯🇵", "Wolfeschlegel"]


def text(words, **style):
    return Text({"tag": "Text", "fontSize": 20, **style}, words, FontLibrary([]))


def lines(words, **style):
    return [
        line.paragraph.text[line.start : line.end].strip() for line in text(words, **style).lay_out(20, cut=True).lines
    ]


def glyphs(words, **style):
    shaped = text(words, **style)
    return [(glyph.id, glyph.at, x) for glyph, x, _ in shaped.glyphs(shaped.lay_out(20).lines[0], 20)]


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=8), st.integers(150, 400))
def test_lines_stay_in_their_box_and_break_no_word(words, width):
    layout = text(" ".join(words), width=width, textAlign="center").lay_out(20)
    assert " ".join(lines(" ".join(words), width=width)).split() == words
    assert all(line.x >= 0 and line.x * 2 + line.width == pytest.approx(width) for line in layout.lines)


def test_thai_breaks_between_words_and_chinese_not_before_a_full_stop():
    assert lines("สวัสดีครับ", width=60) == ["สวัสดี", "ครับ"]
    assert lines("生日快乐。", width=81) == ["生日快", "乐。"]


def test_arabic_is_joined_and_letter_spacing_does_not_part_it():
    joined = glyphs("بببب")
    assert [at for _, at, _ in joined] == sorted((at for _, at, _ in joined), reverse=True)
    assert {id for id, _, _ in joined} != {id for id, _, _ in glyphs("ب")}
    assert glyphs("بببب", letterSpacing=5) == joined


def test_arabic_in_a_serif_text_is_naskh():
    assert glyphs("محمد", fontFamily="Noto Serif") == glyphs("محمد", fontFamily="Noto Naskh Arabic")


def test_a_right_to_left_line_starts_on_the_right_with_its_numbers_in_order():
    assert [at for _, at, _ in glyphs("של 12")] == [3, 4, 2, 1, 0]
    assert [text("שלום", width=200, **align).lay_out(20).lines[0].x > 100 for align in ({}, {"textAlign": "left"})] == [
        True,
        False,
    ]


@pytest.mark.parametrize("emoji", ["👩‍👩‍👧", "🇯🇵", "👍🏽", "1️⃣", "❤️"])
def test_an_emoji_of_several_characters_is_one_picture(emoji):
    shaped = text(emoji, letterSpacing=3)
    drawn = [glyph for glyph, _, _ in shaped.glyphs(shaped.lay_out(20).lines[0], 20) if glyph.advance > 0]
    assert [glyph.face.is_coloured for glyph in drawn] == [True]


def test_a_templates_own_text_overflows_as_it_says():
    assert lines("one two three four five", width=80, height=60, textOverflow="ellipsis") == ["one two", "three"]


def size_of(words, *others, **style):
    name = {"tag": "Text", "elementKey": "name", "text": "Mei", "fontSize": 20, "x": 50, "y": 50, **style}
    design = Design(scene={"tag": "Frame", "width": 900, "height": 900, "children": [*others, name]})
    artwork = merge.merge(design, Instance(texts={"name": words}), {})
    typesetting.lay_out_all(artwork, FontLibrary([]), paper.for_scene((900, 900), None, 1), 1)
    return artwork.page["children"][-1]["fontSize"]


def test_a_text_without_a_height_grows_down_only_as_far_as_its_neighbour():
    long, below = "The best father in the world", {"tag": "Text", "text": "from Leo", "x": 50, "y": 82}
    assert size_of(long, width=150) == 20 > size_of(long, below, width=150)


def test_a_text_stays_clear_of_every_line_of_its_neighbour():
    def beside(words):
        return {"tag": "Text", "text": words, "fontSize": 20, "x": 180, "y": -10}

    assert size_of("Wolfeschlegelstein", beside("a\nb")) == 20 > size_of("Wolfeschlegelstein", beside("a\nb\nc"))


def test_a_text_without_a_width_stays_on_its_label():
    label = {"tag": "Rect", "x": 40, "y": 40, "width": 150, "height": 50}
    assert size_of("Wolfeschlegelstein") == 20 > size_of("Wolfeschlegelstein", label)


def test_a_text_stays_on_a_round_label():
    disc = {"tag": "Ellipse", "x": 0, "y": -120, "width": 230, "height": 230}
    assert size_of("Wolfeschlegelstein", disc | {"tag": "Rect"}) == 20 > size_of("Wolfeschlegelstein", disc)


def test_a_texts_stroke_stays_on_its_label_too():
    label = {"tag": "Rect", "x": 40, "y": 40, "width": 190, "height": 50}
    assert (
        size_of("Wolfeschlegelstein", label) == 20 > size_of("Wolfeschlegelstein", label, stroke="red", strokeWidth=9)
    )


def test_a_text_finds_its_neighbour_where_an_anchored_group_has_moved_it():
    def size_beside(first):
        post = {"tag": "Rect", "x": 0, "y": 100, "width": 10, "height": 30}
        own = {"tag": "Text", "elementKey": "first", "text": "Mei", "fontSize": 20}
        group = {"tag": "Group", "around": "top-right", "x": 400, "children": [own, post]}
        second = {"tag": "Text", "elementKey": "second", "text": "Mei", "fontSize": 20, "x": 100, "y": 100}
        design = Design(scene={"tag": "Frame", "width": 900, "height": 900, "children": [group, second]})
        artwork = merge.merge(design, Instance(texts={"first": first, "second": "Wolfeschlegelstein"}), {})
        typesetting.lay_out_all(artwork, FontLibrary([]), paper.for_scene((900, 900), None, 1), 1)
        return artwork.page["children"][-1]["fontSize"]

    assert size_beside("Mei") == 20 > size_beside("Wolfeschlegelstein")


@pytest.mark.parametrize("anchor", [{}, {"around": "center", "x": 450, "y": 450}])
def test_four_times_the_texts_without_a_box_take_four_times_the_geometry(monkeypatch, anchor):
    def boxes_measured(count):
        texts = [{"tag": "Text", "text": "{{a}}", "x": at % 10 * 80, "y": at // 10 * 30} for at in range(count)]
        page = {
            "tag": "Frame",
            "width": 900,
            "height": 900,
            "children": [{"tag": "Group", "children": texts, **anchor}],
        }
        artwork = merge.merge(Design(scene=page), Instance(), {"a": "Leonard"})
        with monkeypatch.context() as patch:
            patch.setattr(geometry, "corners", counted := Mock(wraps=geometry.corners))
            typesetting.lay_out_all(artwork, FontLibrary([]), paper.for_scene((900, 900), None, 1), 1)
        return counted.call_count

    assert 3.5 < boxes_measured(120) / boxes_measured(30) < 4.5


def serious(words, own_fonts=(), group=None, setup=None, pixel_ratio=1, over=(), **style):
    """On a page whose unit is a tenth of a millimetre."""
    name = {"tag": "Text", "elementKey": "name", "text": "Mei", "fontSize": 25, "x": 50, "y": 50, **style}
    page = {
        "tag": "Frame",
        "width": 900,
        "height": 900,
        "children": [{"tag": "Group", "children": [name, *over], **(group or {})}],
    }
    artwork = merge.merge(Design(scene=page), Instance(texts={"name": words}), {})
    sheet = paper.for_scene((900, 900), Print(width_mm=90, height_mm=90, **(setup or {})), pixel_ratio)
    return [
        each.code
        for each in artwork.findings + typesetting.lay_out_all(artwork, FontLibrary(own_fonts), sheet, 1)
        if each.serious
    ]


@pytest.mark.parametrize(
    ("words", "how", "is_too_small"),
    [
        ("Leo", {}, False),
        ("a long address " * 4, {"width": 300, "height": 40}, True),
        ("Leo", {"group": {"scale": 0.6}}, True),
        ("Leo", {"group": {"scaleY": 0.6, "rotation": 30}}, True),
        ("Leo", {"group": {"scale": 3}, "fontSize": 8}, False),
        ("Mei", {"fontSize": 17}, True),
        ("Leo", {"fontSize": 17, "pixel_ratio": 4}, True),
        ("Leo", {"fontSize": 18}, False),
        ("Leo", {"setup": {"min_text_pt": 8}}, True),
    ],
)
def test_a_customers_text_is_measured_in_points_as_it_ends_up_on_paper(words, how, is_too_small):
    assert serious(words, **how) == ["text_too_small"] * is_too_small


PANEL = {"tag": "Rect", "x": 130, "width": 400, "height": 400, "fill": "navy"}


@pytest.mark.parametrize(
    ("how", "is_hidden"),
    [
        ({"x": 1000, "text": "A longer sample"}, True),
        ({"visible": False}, True),
        ({"group": {"opacity": 0}}, True),
        ({"over": [PANEL]}, True),
        ({"over": [PANEL | {"x": 0}]}, True),
        ({"over": [PANEL | {"zIndex": -1}]}, False),
        ({"over": [PANEL | {"opacity": 0.3}]}, False),
        ({"over": [PANEL | {"fill": None, "stroke": "red"}]}, False),
        ({"over": [PANEL | {"x": 0, "y": 68, "height": 2}]}, False),
        ({"visible": False, "over": [{"tag": "Text", "elementKey": "name", "fontSize": 25, "y": 200}]}, False),
    ],
)
def test_a_customers_text_that_cannot_be_seen_on_the_print_is_reported(how, is_hidden):
    assert serious("Maria Lopez", width=400, height=50, **how) == ["not_visible"] * is_hidden


@pytest.fixture(scope="module")
def ascii_only():
    """A font of a template's own, named Caladea, without accents or small capitals."""
    font = TTFont(io.BytesIO(FontLibrary([]).named("Caladea", 400, False)[0].source.blob.data))
    subsetter = subset.Subsetter(subset.Options(layout_features=[]))
    subsetter.populate(unicodes=range(32, 127))
    subsetter.subset(font)
    font.save(file := io.BytesIO())
    return fonts.load(file.getvalue())


@pytest.mark.parametrize(
    ("words", "is_mixed"),
    [
        *((words, True) for words in ("Zoë", "Zoe\u0308", "Łukasz", "Anna Ý", "Mei\nZoë")),
        *(
            (words, False)
            for words in (
                "Zoe",
                "Zoe 李",
                "Zoe李さん",
                "Zoe Александра",
                "Zoe❤️ ♥ €",
                "Zoe ليلى",
                "コーヒー",
                "DJ \uff2b\uff2f さん",
                "O\u02bczbek",
            )
        ),
    ],
)
def test_letters_of_one_script_in_two_fonts_are_reported_but_not_another_script_or_an_emoji(
    ascii_only, words, is_mixed
):
    assert serious(words, ascii_only, fontFamily="Caladea") == ["mixed_fonts"] * is_mixed


def test_a_font_without_small_capitals_gets_its_capitals_made_smaller(ascii_only):
    def shaped(words, **style):
        laid = Text({"tag": "Text", "fontFamily": "Caladea", **style}, words, FontLibrary(ascii_only))
        return [glyph for glyph, _, _ in laid.glyphs(laid.lay_out(12).lines[0], 12)]

    small, capitals = shaped("Mei", textCase="small-caps"), shaped("MEI")
    assert [glyph.id for glyph in small] == [glyph.id for glyph in capitals]
    assert [a.advance / b.advance for a, b in zip(small, capitals, strict=True)] == pytest.approx([1, 0.7, 0.7], 0.01)


def test_an_emoji_that_is_far_larger_than_its_picture_is_reported():
    assert [serious("🎂", fontSize=size) for size in (200, 500)] == [[], ["low_resolution"]]


def test_an_arabic_name_does_not_turn_an_english_sentence_round():
    design = Design(scene={"tag": "Text", "text": "{{n}}, welcome!", "width": 300, "height": 30})
    words = merge.merge(design, Instance(), {"n": "ليلى"}).page["text"]
    assert text(words, width=300).lay_out(20).lines[0].x == 0


def test_a_customers_text_is_never_cut_by_an_ellipsis():
    assert size_of("one two three four five", width=80, height=60, textOverflow="ellipsis") < 20


@pytest.mark.parametrize("words", ["a\U0010fffd", "a\x07"])
def test_a_character_that_no_font_has_fails_and_is_named(words):
    with pytest.raises(Permanent, match="missing_glyph") as refused:
        size_of(words)
    assert f'text "name": no font has U+{ord(words[1]):04X}' in refused.value.detail


@given(st.floats(0, 0.85), st.floats(0, 0.7), st.floats(0.3, 3))
def test_a_face_that_can_fit_is_kept_whole_and_the_crop_keeps_its_shape(x, y, shape):
    face, seen = [(x, y, x + 0.15, y + 0.3)], np.ones((96, 96), bool)
    left, top, right, bottom = part = cropping.around_faces(cropping.cover(cropping.WHOLE, shape), face, seen)
    assert cropping.visible_shares(part, face, seen)[0] >= 0.97
    assert (right - left) / (bottom - top) == pytest.approx(shape)
    assert 0 <= min(part) <= max(part) <= 1 + 1e-6
