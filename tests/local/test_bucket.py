"""The local stack's files on disk."""

from pathlib import Path

import pytest

from backroom.local.stack import bucket
from backroom.local.stack.bucket import Bucket


@pytest.fixture
def files(tmp_path):
    (made := Bucket(tmp_path / "s3")).prepare()
    return made


def put(files, key, content=b"whole"):
    with files.writing(key) as file:
        file.write(content)


def test_a_write_that_fails_leaves_the_old_object_and_no_draft(files):
    put(files, "uploads/a")
    with pytest.raises(TypeError):
        put(files, "uploads/a", "not bytes")
    assert [path.read_bytes() for path in files.root.rglob("*") if path.is_file()] == [b"whole"]


def test_an_object_is_synced_with_each_folder_that_leads_to_it(files, monkeypatch):
    put(files, "jobs/a/1/b")
    monkeypatch.setattr(bucket, "sync", (synced := []).append)
    files.sync("jobs/a/1/b")
    assert [str(path.relative_to(files.root)) for path in synced] == ["jobs/a/1/b", "jobs/a/1", "jobs/a", "jobs", "."]


def test_a_deleted_object_takes_its_empty_folders_along(files):
    for key in ("jobs/a/1/x", "jobs/a/2/y", "jobs/b/1/z"):
        put(files, key)
    files.delete("jobs/b/1/z")
    assert sorted(files.keys("jobs/")) == ["jobs/a/1/x", "jobs/a/2/y"]
    assert not files.path("jobs/b").exists()


@pytest.mark.parametrize("key", ["../secrets.json", "/etc/passwd", "uploads//a", ".drafts/a"])
def test_no_key_leads_out_of_the_bucket(files, key):
    with pytest.raises(KeyError):
        files.path(key)


def test_what_the_disk_refuses_is_not_acknowledged(stack, api):
    drafts = Path(stack.folder.bucket.root, ".drafts")
    upload = api.post("/v1/uploads", {"name": "a", "size": 1})
    drafts.rename(aside := drafts.with_name(".aside"))
    try:
        assert api.raw("PUT", upload["url"], keyed=False, data=b"a").status_code == 503
        assert api.raw("POST", "/v1/files", data=b"a").status_code == 503
    finally:
        aside.rename(drafts)
    assert api.refusal("GET", f"/v1/files/{upload['id']}").code == "upload_incomplete"
