"""Verified TLS, against a real PostgreSQL and a real Redis."""

import json
import subprocess
from contextlib import closing

import pytest
import redis

from backroom.backbone import migrations
from backroom.backbone.errors import Outage
from backroom.backbone.stores import aws, cache, tls
from backroom.backbone.stores import database as db
from backroom.local.stack.services.service import free_port
from backroom.local.stack.stack import Stack
from support import worlds
from support.api import eventually
from support.authority import Authority, as_superuser, offer_tls

# pg8000 and redis-py leave the socket of a refused handshake to the collector.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("stranger"))


@pytest.fixture(scope="module")
def login(authority, tmp_path_factory):
    """The secret of a database's owner who is no superuser, as on RDS."""
    with Stack(tmp_path_factory.mktemp("stack"), pipelines=["composition"]) as stack:
        offer_tls(stack, *authority.certify("IP:127.0.0.1"))
        with as_superuser(stack) as connection:
            connection.run("CREATE USER shop PASSWORD 'shop'")
            connection.run("CREATE DATABASE shop OWNER shop")
        port = stack.postgres.login["port"]
        yield {"host": "127.0.0.1", "port": port, "username": "shop", "password": "shop", "dbname": "shop"}


@pytest.fixture
def give(monkeypatch):
    with worlds.of({"CACHE_SECRET": "cache"}):
        yield lambda secret: monkeypatch.setattr(aws, "secret", lambda _: secret)


def is_encrypted():
    return db.value("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")


def test_an_owner_who_is_no_superuser_migrates_over_tls(login, authority, give):
    give(json.dumps(login | {"ca": authority.pem.read_text()}))
    assert migrations.upgrade()
    assert is_encrypted()


def test_the_bundle_of_the_build_is_trusted_unless_the_secret_names_an_authority(
    login, authority, stranger, give, monkeypatch
):
    monkeypatch.setattr(tls, "RDS_BUNDLE", authority.pem)
    give(json.dumps(login | {"ca": stranger.pem.read_text()}))
    with pytest.raises(Outage):
        is_encrypted()
    give(json.dumps(login))
    assert is_encrypted()


def test_a_database_of_an_unknown_authority_or_another_name_is_refused(login, authority, give):
    for secret, cause in (
        ({}, "local issuer|self.signed"),
        ({"host": "localhost", "ca": authority.pem.read_text()}, "mismatch"),
    ):
        give(json.dumps(login | secret))
        with pytest.raises(Outage) as refusal:
            is_encrypted()
        assert pytest.RaisesExc(OSError, match=cause).matches(refusal.value.__cause__)


@pytest.fixture(scope="module")
def cache_port(request, authority, tmp_path_factory):
    certificate, key = authority.certify(request.param)
    port = free_port()
    settings = f"""bind 127.0.0.1\nport 0\ntls-port {port}\ntls-cluster yes\ntls-auth-clients no\nsave ""
        tls-cert-file {certificate}\ntls-key-file {key}\ntls-ca-cert-file {authority.pem}
        cluster-enabled yes\ncluster-port {free_port()}\ncluster-announce-ip 127.0.0.1
        user default off\nuser backroom on >secret ~* +@all\nlogfile log"""
    (folder := tmp_path_factory.mktemp("redis")).joinpath("redis.conf").write_text(settings)
    url = f"rediss://backroom:secret@127.0.0.1:{port}?ssl_ca_certs={authority.pem}&ssl_check_hostname=no"

    def ask(*command):
        try:
            with closing(redis.Redis.from_url(url)) as client:
                return client.execute_command(*command) is not None
        except redis.RedisError:
            return False

    with subprocess.Popen(["redis-server", "redis.conf"], cwd=folder) as server:
        try:
            eventually(lambda: ask("CLUSTER", "ADDSLOTSRANGE", "0", "16383"))
            eventually(lambda: ask("EXISTS", "ready"))
            yield port
        finally:
            server.kill()


@pytest.mark.parametrize(
    ("cache_port", "trusted", "answer"),
    [("IP:127.0.0.1", True, [0]), ("IP:127.0.0.1", False, None), ("DNS:other.example", True, None)],
    indirect=["cache_port"],
    scope="module",
)
def test_only_a_cache_with_the_right_certificate_is_used(cache_port, authority, give, monkeypatch, trusted, answer):
    if trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(authority.pem))  # as the system trusts ElastiCache's authority
    give(f"rediss://backroom:secret@127.0.0.1:{cache_port}")
    assert cache.run([("EXISTS", "key")]) == answer
