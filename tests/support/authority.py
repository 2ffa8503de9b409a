"""A throw-away certificate authority, and the stack's PostgreSQL under one of its certificates."""

import os
import subprocess
from contextlib import closing

import pg8000.native

from support.api import eventually


class Authority:
    def __init__(self, folder):
        self.folder = folder
        self.pem = folder / "authority.pem"
        self._make("authority", "-subj", "/CN=Test authority")

    def certify(self, name):
        """The certificate and the key of a server, named as `IP:127.0.0.1` or `DNS:db.example`."""
        signer = ("-CA", self.pem, "-CAkey", self.pem.with_suffix(".key"))
        extensions = ("-addext", f"subjectAltName={name}", "-addext", "basicConstraints=CA:FALSE")
        return self._make("server", "-subj", "/CN=Test server", *signer, *extensions)

    def _make(self, name, *options):
        files = self.folder / f"{name}.pem", self.folder / f"{name}.key"
        command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-out", files[0], "-keyout", files[1]]
        subprocess.run([*command, *options], check=True, capture_output=True)
        return files


def as_superuser(stack):
    login = stack.postgres.login
    return closing(
        pg8000.native.Connection(login["username"], login["host"], "postgres", login["port"], login["password"])
    )


def offer_tls(stack, certificate, key):
    home = stack.folder.path / "postgres"
    for source, target in ((certificate, home / "server.crt"), (key, home / "server.key")):
        target.write_bytes(source.read_bytes())
        target.chmod(0o600)
        os.chown(target, home.stat().st_uid, -1)
    with as_superuser(stack) as connection:
        connection.run("ALTER SYSTEM SET ssl = on")
        connection.run("SELECT pg_reload_conf()")
        eventually(lambda: connection.run("SHOW ssl") == [["on"]])
