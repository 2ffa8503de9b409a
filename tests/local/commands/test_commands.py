import csv
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pypdfium2
import pytest
from PIL import Image

from backroom.local import project
from backroom.local.stack import template
from support import documents, launcher, pdfs
from support.api import eventually

BACKROOM = str(Path(sys.executable).with_name("backroom"))
FUNCTIONS = sorted(template.functions(template.load()))


@pytest.fixture
def backroom(stack, tmp_path):
    def run(*arguments, code=0, data=stack.folder.path):
        command = [BACKROOM, *arguments, *(["--data", data] if data else [])]
        done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
        assert done.returncode == code, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run


def test_every_function_has_a_sample_event():
    assert sorted(path.stem for path in (project.ROOT / "events").iterdir()) == FUNCTIONS


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.thorough
def test_each_sample_event_replays(backroom, function):
    answer = json.loads(backroom("invoke", function, "--event", project.ROOT / f"events/{function}.json").stdout)
    assert answer
    assert (answer.get("statusCode", 200), answer.get("batchItemFailures", [])) == (200, [])


def test_the_demo_writes_all_four_results_with_a_new_accounts_ten_instances(backroom, tmp_path, monkeypatch):
    monkeypatch.setenv("BACKROOM_MAX_INSTANCES", "10")
    files = {Path(line).name: Path(line) for line in backroom("demo", "--out", "shown", data=None).stdout.splitlines()}
    assert {path.parent for path in files.values()} == {tmp_path / "shown"}
    with Image.open(files["artwork.png"]) as artwork, Image.open(files["captcha.jpg"]) as captcha:
        assert (artwork.size, captcha.size) == ((2171, 1571), (640, 320))
    assert "Quotation Q-2041" in documents.pages_of(files["quotation.pdf"])[0]
    assert all(
        "(platform coupon BIG30) = 65.00" in files[name].read_text("utf-8") for name in ("price.txt", "index.html")
    )
    assert all(
        "add 2.70 more for free shipping" in files[name].read_text("utf-8") for name in ("price.txt", "index.html")
    )


@pytest.mark.thorough
def test_convert_starts_a_stack_keeps_namesakes_apart_and_goes_on_after_a_failure(backroom, tmp_path):
    inputs = {
        "a.docx": documents.word("word"),
        "A.xlsx": documents.sheet(["sheet"]),
        "a-2.docx": documents.word("two"),
        "bad.docx": b"",
    }
    for name, data in inputs.items():
        (tmp_path / name).write_bytes(data)
    done = backroom("convert", *inputs, "--out", "out", code=1, data=tmp_path / "data")
    assert [documents.pages_of(tmp_path / line)[0] for line in done.stdout.splitlines()] == ["word", "sheet", "two"]
    assert done.stdout.split() == ["out/a.pdf", "out/A-3.pdf", "out/a-2.pdf"]
    assert "bad.docx" in done.stderr
    assert len(json.loads(backroom("jobs", "--json", data=tmp_path / "data").stdout)) == 4


def test_compose_sends_the_scenes_pictures_and_fills_elements_and_variables(backroom, tmp_path):
    (tmp_path / "art").mkdir()
    (tmp_path / "art/back ground.png").write_bytes(documents.plain("red"))
    (tmp_path / "photo.png").write_bytes(documents.plain("blue"))
    children = [
        {"tag": "Image", "url": "back%20ground.png"},
        {"tag": "Rect", "elementKey": "photo", "width": 20, "height": 20},
        {"tag": "Text", "text": "For {{buyer}}", "y": 50},
    ]
    (tmp_path / "art/scene.json").write_text(
        json.dumps({"tag": "Frame", "width": 99, "height": 99, "children": children})
    )
    command = ("compose", "art/scene.json", "--photo", "photo=photo.png", "--out", "card.png")
    assert "{{buyer}}" in backroom(*command, code=1).stderr
    assert '"byer"' in backroom(*command, "--text", "byer=Mei", code=1).stderr
    backroom(*command, "--text", "buyer=Mei")
    (tmp_path / "orders.csv").write_text("order_no,buyer,photo\nphoto,Mei,card.png\nA2,Al,photo.png\n")
    done = backroom("compose", "art/scene.json", "--orders", "orders.csv", "--out", ".", code=1)
    assert (done.stdout, "row 2: the result would overwrite photo.png" in done.stderr) == ("A2.png\n", True)
    with Image.open(tmp_path / "card.png") as card:
        assert [card.getpixel(at)[:3] for at in ((5, 5), (90, 5))] == [(0, 0, 255), (255, 0, 0)]


@pytest.fixture
def pricing_data(tmp_path):
    """The folder of a running stack without records, since an export sees all of them."""
    with launcher.up(tmp_path / "data", "--only", "pricing") as running:
        yield running.data


def test_prices_are_imported_shown_exported_and_verified(backroom, pricing_data, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Berlin")
    own = {"data": pricing_data}
    shutil.copy(project.ROOT / "examples/prices.json", tmp_path)
    (tmp_path / "feed.csv").write_text("Nr;Preis;Lager\n00501;4,20;7\n00502;1.299;7\n00503;free;7\n")
    assert "10 created; 1 SKU calculated" in backroom("prices", "import", "prices.json", **own).stdout
    feed = ("prices", "import", "feed.csv", "--column", "Nr=id", "--column", "Preis=price", "--default", "currency=EUR")
    assert 'row 4, column "Preis": “free” is not a number' in backroom(*feed, code=1, **own).stderr
    assert "(--column NAME=FIELD" in " ".join(backroom(*feed[:3], code=1, **own).stderr.split())
    said = backroom(*feed, "--skip-bad-rows", **own).stdout
    assert said.splitlines() == [
        "feed.csv: skus: 2 created, 1 bad; 2 SKUs calculated",
        "  new records are in EUR",
        "  times without an offset are in Europe/Berlin",
        "  ignored columns: Lager",
    ]
    assert "00503;free;7" in (tmp_path / "feed.bad-rows.csv").read_text("utf-8")
    shown = backroom("prices", "show", "BOOK-40", "[bold]", "--at", "2027-11-12", code=1, **own)
    assert ("65.00 USD" in shown.stdout, "no SKU [bold]" in shown.stderr) == (True, True)
    assert ("2027-11-10T23:00:00Z" in shown.stdout, "was 80.00 (−18%)" in shown.stdout) == (True, True)
    exported = csv.DictReader(backroom("prices", "export", "--at", "2027-11-12", **own).stdout.splitlines())
    assert {row["sku"]: row["total"] for row in exported} == {"00501": "4.20", "00502": "1299.00", "BOOK-40": "65.00"}
    assert backroom("prices", "verify", **own).stdout == "3 checked, 0 drifted\n"


def test_captcha_samples_come_with_their_answers(backroom, tmp_path):
    backroom("captcha", "sample", "--type", "click_text", "--count", "2", "--out", "look")
    answers = json.loads((tmp_path / "look/answers.json").read_text())
    assert [((tmp_path / "look" / each["file"]).exists(), len(each["answer"])) for each in answers] == [(True, 4)] * 2


def test_keys_settings_and_jobs_are_operated_by_url_and_key(backroom, api):
    key = backroom("keys", "create", "ops", "--scope", "conversion").stdout.strip()
    remote = ("--url", api.url, "--key", key)
    assert "missing_scope" in backroom("settings", *remote, code=1, data=None).stderr
    assert backroom("settings", "set", "conversion.concurrency=4").stdout == "conversion.concurrency=4\n"
    job_id = api.convert(api.send(b""))["id"]
    assert backroom("jobs", "retry", job_id, *remote, code=1, data=None).stdout.count("permanent") == 2
    backroom("jobs", "delete", job_id)
    locked = api.convert(api.send(pdfs.with_pages("terms", password="open sesame")), to="text")
    assert locked["error"]["code"] == "password_required"
    assert " completed\n" in backroom("jobs", "retry", locked["id"], "--password", "open sesame").stdout
    assert job_id not in backroom("jobs").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ("convert", "absent.docx"),
        ("up", "--only", "baking"),
        ("invoke", "Nobody"),
        ("jobs", "--url", "http://127.0.0.1:1"),
    ],
    ids=" ".join,
)
def test_a_wrong_call_exits_2(backroom, arguments):
    assert backroom(*arguments, code=2).stdout == ""


def test_the_demo_leaves_a_stacks_own_prices_alone(backroom, api):
    coupon = {"id": "SAVE20", "layer": "gift", "amount": "1", "percent": None, "currency": "USD"}
    api.finish("/v1/pricing/changes", api.post("/v1/pricing/changes", {"coupons": [coupon]}))
    before = [list(api.items(f"/v1/pricing/{name}", limit=200)) for name in ("skus", "coupons")]
    backroom("demo", "--only", "pricing")
    assert [list(api.items(f"/v1/pricing/{name}", limit=200)) for name in ("skus", "coupons")] == before


def test_a_command_that_waits_for_a_job_can_be_interrupted(stack, api):
    api.set(conversion={"paused": True})
    command = [BACKROOM, "convert", project.ROOT / "examples/quotation.docx", "--data", stack.folder.path]
    with subprocess.Popen(command) as waiting:
        (job,) = eventually(lambda: list(api.items("/v1/jobs", status="pending")))
        waiting.send_signal(signal.SIGINT)
        assert waiting.wait(30) == 130
    api.call("DELETE", f"/v1/jobs/{job['id']}")


def test_a_folder_with_files_of_its_own_is_not_taken_over(backroom, tmp_path):
    (tmp_path / "client.json").write_text("{}")
    assert "not a stack's folder" in backroom("up", "--port", "0", code=1, data=tmp_path).stderr
    assert (tmp_path / "client.json").exists()


def test_a_folder_is_converted_in_its_own_layout_and_nothing_in_it_is_overwritten(backroom, tmp_path):
    (tmp_path / "2026").mkdir()
    contents = {"2026/a.docx": documents.word("a"), "2026/a.pdf": b"mine", "~$a.docx": b"", "bad.xlsx": b""}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    done = backroom("convert", tmp_path, "--out", tmp_path, code=1)
    assert done.stdout == f"{tmp_path}/2026/a-2.pdf\n"
    assert "1 converted, 1 failed" in done.stderr
    assert (tmp_path / "2026/a.pdf").read_bytes() == b"mine"


def test_convert_writes_one_document_to_the_name_given_but_never_over_its_input(backroom, tmp_path):
    (tmp_path / "a.docx").write_bytes(documents.word("a"))
    assert backroom("convert", "a.docx", "--out", "b.pdf").stdout == "b.pdf\n"
    assert documents.pages_of((tmp_path / "b.pdf").read_bytes()) == ["a"]
    backroom("convert", "b.pdf", "--watermark", "DRAFT", "--out", "b.pdf", code=2)


def test_compose_and_the_demo_make_trials_unless_asked_for_events(backroom, api):
    compose = ("compose", project.ROOT / "examples/badge/template.json", "--text", "name=Mei", "--text", "role=Ink")
    for command, is_trial in (
        ((*compose, "--out", "a.png"), True),
        ((*compose, "--out", "a.png", "--send-events"), False),
        (("demo", "--only", "composition"), True),
    ):
        backroom(*command)
        assert api.get("/v1/submissions", limit=1)["items"][0]["trial"] is is_trial


def test_compose_asks_for_an_unclear_sheets_encoding_and_names_what_is_held_for_review(backroom, api, tmp_path):
    text = {"tag": "Text", "elementKey": "name", "fontSize": 6}
    (tmp_path / "a.json").write_text(json.dumps({"tag": "Frame", "width": 99, "height": 99, "children": [text]}))
    (tmp_path / "a.csv").write_bytes("name\r\nZoë Müller\r\nJosé Peña\r\n".encode("cp1252"))
    command = ("compose", "a.json", "--orders", "a.csv", "--out", "cards")
    for encoding in ((), ("--encoding", "utf-8"), ("--encoding", "none")):
        assert "--encoding" in backroom(*command, *encoding, code=1).stderr
    done = backroom(*command, "--encoding", "cp1252", "--json")
    assert "2 held for review" in done.stderr
    path = f"/v1/submissions/{json.loads(done.stdout)[1]['submission']}"
    ordered = api.get(f"{path}/items/{api.get(path)['items'][0]['id']}")
    assert ordered["instances"][0]["texts"] == {"name": "José Peña"}


def test_compose_makes_one_artwork_for_each_row_however_the_sheet_was_saved(backroom, tmp_path):
    rows = "Orders for März;;\r\n\r\nOrder No; NAME ;Role;Email\r\nA/1;Jürgen;Drucker;x\r\n;;;\r\nA2;Zoë;;y\r\n"
    (tmp_path / "orders.csv").write_bytes(rows.encode("cp1252"))
    badge = project.ROOT / "examples/badge/template.json"
    done = backroom("compose", badge, "--orders", "orders.csv", "--out", "badges", "--pixel-ratio", "0.2", code=1)
    assert done.stdout == "badges/A_1.png\n"
    assert 'row 6: the text "role" has no value' in done.stderr


def test_each_imported_file_keeps_its_own_skipped_rows(backroom, tmp_path):
    for language in ("de", "fr"):
        (tmp_path / f"feed.{language}.csv").write_text(f"id,price,currency\nbad-{language},ask,EUR\n")
    (tmp_path / "stock.bad-rows.csv").write_text(mended := "id,price,currency\nmended,1,EUR\nstill-bad,ask,EUR\n")
    backroom("prices", "import", "feed.de.csv", "feed.fr.csv", "stock.bad-rows.csv", "--skip-bad-rows", "--dry-run")
    assert "bad-de" in (tmp_path / "feed.bad-rows-1.csv").read_text("utf-8")
    assert "bad-fr" in (tmp_path / "feed.bad-rows-2.csv").read_text("utf-8")
    assert "still-bad" in (tmp_path / "stock.bad-rows-1.csv").read_text("utf-8")
    assert (tmp_path / "stock.bad-rows.csv").read_text() == mended


def test_compose_makes_one_imposed_pdf_of_all_rows_or_names_every_bad_row(backroom, tmp_path):
    card, rows = (project.ROOT / "examples/business-card" / name for name in ("template.json", "orders.csv"))
    header, *good = rows.read_text().splitlines()
    (tmp_path / "bad.csv").write_text("\n".join([header, "Al,Ink,pink,1,a@b", good[0], "Bo,,,2,b@c"]))
    refused = backroom("compose", card, "--orders", "bad.csv", "--out", "cards.pdf", code=1)
    assert re.findall(r"row (\d+):", refused.stderr) == ["2", "4"]
    assert not (tmp_path / "cards.pdf").exists()
    assert backroom("compose", card, "--orders", rows, "--impose", "A4", "--out", "cards.pdf").stdout == "cards.pdf\n"
    with pypdfium2.PdfDocument(tmp_path / "cards.pdf") as pdf:
        front, back = (page.get_textpage().get_text_range() for page in pdf)
    assert (front.count("Fern & Folio"), back.count("@folio.example")) == (len(good), len(good))
