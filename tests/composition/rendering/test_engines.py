"""Which engine draws, and that it makes no difference. Leafer in Chromium is the oracle."""

import json

import psutil
import pytest
from PIL import Image

from backroom.backbone.engines import processes
from backroom.backbone.errors import EngineFailed
from backroom.composition.models.order import Instance
from backroom.composition.rendering.engines import chromium
from support import scenes
from support.api import SAMPLES, eventually, needs_samples
from support.artwork import NAME, RED, drawn, submit, template

SQUARE = {"tag": "Rect", "width": 100, "height": 100, "fill": "#f00"}


@pytest.fixture(scope="module", autouse=True)
def _browser():
    yield
    chromium.BROWSER.stop()


def attempts(api, submission):
    job = api.wait(f"/v1/jobs/{submission['items'][0]['id']}")
    return [(each["engine"], (each["error"] or {}).get("code")) for each in job["attempts"]]


@pytest.mark.parametrize(("ratio", "seeds"), [(1, range(100)), (2.5, range(100, 130))])
def test_random_scenes_agree_with_leafer_in_their_worst_tile(tmp_path, ratio, seeds):
    worst = {}
    for seed in seeds:
        scene = scenes.Designer(seed).page()
        try:
            native = scenes.draw(scene, "native", tmp_path, ratio)
        except EngineFailed as failure:
            if failure.code != "unsupported_scene":
                raise
        else:
            worst[seed] = scenes.worst_tile(native, scenes.draw(scene, "chromium", tmp_path, ratio))
    assert len(worst) > len(seeds) / 2
    assert {seed: tile for seed, tile in worst.items() if tile > 20} == {}


SHADOW = {"x": 8, "y": 8, "blur": 4, "color": "#000"}
HIDDEN = SQUARE | {"x": 100, "y": 100, "visible": False}


@pytest.mark.parametrize(
    "element",
    [
        SQUARE | {"x": 150, "rotation": 180, "y": 150, "shadow": SHADOW},
        SQUARE | {"elementKey": "photo", "shadow": SHADOW},
        {"tag": "Image", "url": "photo", "width": 100, "height": 100, "shadow": SHADOW},
        SQUARE | {"fill": {"type": "image", "url": "photo", "mode": "clip"}},
        SQUARE | {"fill": "none", "stroke": "#00f", "children": None, "cornerSmoothing": 0},
        {"tag": "Group", "around": "center", "x": 100, "y": 100, "children": [SQUARE, HIDDEN]},
    ],
    ids=["turned shadow", "a photo's shadow", "a picture's shadow", "unmoved crop", "empty values", "hidden child"],
)
def test_the_engines_agree_where_leafer_has_a_quirk(tmp_path, element):
    scene = {"tag": "Frame", "width": 200, "height": 200, "children": [element]}
    instance = Instance(uploads={"photo": "file_photo"} if "elementKey" in element else {})
    drawings = (scenes.draw(scene, engine, tmp_path, instance=instance) for engine in ("native", "chromium"))
    assert scenes.worst_tile(*drawings) < 8


@pytest.mark.parametrize("kind", ["radial", "angular"])
def test_a_round_gradient_neither_turns_nor_stretches_its_text(tmp_path, kind):
    fill = {"type": kind, "stops": ["#f00", "#00f"]}
    text = {"tag": "Text", "x": 10, "text": "Fire 🔥", "fontSize": 50, "textDecoration": "under", "fill": fill}
    scene = {"tag": "Frame", "width": 200, "height": 80, "children": [text]}
    assert scenes.worst_tile(*(scenes.draw(scene, engine, tmp_path) for engine in ("native", "chromium"))) < 8


@pytest.mark.parametrize(
    ("more", "down", "across"),
    [
        ({}, [*range(20, 22), *range(74, 80)], range(72, 80)),
        ({"strokeAlign": "outside", "cornerRadius": 9}, [*range(18, 20), *range(80, 86)], range(80, 88)),
        ({"strokeAlign": "center", "tag": "Frame"}, [*range(19, 21), *range(77, 83)], range(76, 84)),
    ],
)
def test_a_rectangle_has_a_stroke_width_for_each_side(tmp_path, more, down, across):
    box = SQUARE | {"x": 20, "y": 20, "width": 60, "height": 60, "stroke": "#00f", "strokeWidth": [2, 8, 6, 0]}
    image = scenes.draw(SQUARE | {"tag": "Frame", "children": [box | more]}, "chromium", tmp_path)
    assert [y for y in range(100) if image.getpixel((50, y))[2] > 127] == down
    assert [x for x in range(100) if image.getpixel((x, 50))[2] > 127] == list(across)


@pytest.mark.parametrize(
    "more", [{"stroke": "#000", "dashPattern": [0.0004]}, {"fill": [{"r": 0, "g": 0, "b": 0}] * 99}]
)
def test_native_leaves_what_it_could_not_stop_at_its_deadline(tmp_path, more):
    with pytest.raises(EngineFailed, match="unsupported_scene"):
        scenes.draw(SQUARE | more, "native", tmp_path)


@needs_samples
@pytest.mark.parametrize("name", ["01_mug_wrap", "02_photobook_page", "04_masked_collage", "06_shadows_blend"])
def test_a_sample_scene_matches_leafers_own_drawing_with_either_engine(api, name):
    assets = {f"assets/{path.name}": api.upload(path) for path in (SAMPLES / "scenes/assets").iterdir()}
    scene = json.loads(
        (SAMPLES / f"scenes/{name}.json").read_bytes().replace(b'"elementKey"', b'"optional": true, "elementKey"')
    )
    card = template(api, scene=scene, assets=assets)
    for engine in ("native", "chromium"):
        (image,) = drawn(api, submit(api, card, output={"engine": engine}))
        with Image.open(SAMPLES / f"scenes/{name}.png") as reference:
            assert scenes.worst_tile(image, reference) < 12, engine


@pytest.mark.parametrize(
    ("more", "tried"),
    [
        ({}, [("native", None)]),
        ({"stroke": "#00f", "strokeWidth": [1, 2, 3, 4]}, [("native", "unsupported_scene"), ("chromium", None)]),
    ],
)
def test_what_is_outside_the_subset_goes_to_chromium_in_print_and_in_preview(api, more, tried):
    done = submit(api, card := template(api, SQUARE | more))
    assert (attempts(api, done), done["items"][0]["images"][0]["engine"]) == (tried, tried[-1][0])
    assert drawn(api, done)[0].getpixel((50, 50)) == RED
    assert api.post("/v1/previews", {"template": card}, headers={"Accept": "application/json"})["width"] == 100


def test_a_forced_engine_names_what_it_does_not_draw_and_never_falls_back(api):
    done = submit(api, template(api, SQUARE | {"id": "red", "strokeWidth": [1, 2]}), output={"engine": "native"})
    assert attempts(api, done) == [("native", "unsupported_scene")]
    assert '`strokeWidth` of the Rect "red"' in done["error"]["detail"]


def test_a_stalled_browser_costs_one_attempt(api):
    card = template(api, NAME)
    api.set(composition={"deadline_seconds": 0.001})
    order = {"items": [{"template": card, "instances": [{"texts": {"name": "a"}}]}], "output": {"engine": "chromium"}}
    accepted = api.get(f"/v1/submissions/{api.post('/v1/submissions', order)['id']}")
    eventually(
        lambda: [each for each in api.get(f"/v1/jobs/{accepted['items'][0]['id']}")["attempts"] if each["error"]]
    )
    api.set(composition={"deadline_seconds": None})
    assert attempts(api, accepted) == [("chromium", "timeout"), ("chromium", None)]


def test_a_browser_that_died_between_jobs_costs_no_attempt(api, stack):
    card, output = template(api), {"engine": "chromium"}
    submit(api, card, output=output)
    browsers = [
        each
        for each in psutil.Process(stack.fork_server.process.pid).children(recursive=True)
        if "chrom" in each.name()
    ]
    assert browsers
    processes.kill(browsers)
    assert attempts(api, submit(api, card, output=output)) == [("chromium", None)]
