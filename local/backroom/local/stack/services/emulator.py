"""The two children that emulate AWS: ministack, and the fork server that starts its function instances."""

import os
import secrets
import socket
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from backroom.local.stack.cloud import Cloud
from backroom.local.stack.services.service import Service, listen

_INHERITED = ("PATH", "HOME", "LANG", "PYTHONPATH", "SSL_CERT_FILE", "POWERTOOLS_LOG_LEVEL")


def _environment(scratch: Path) -> dict[str, str]:
    """The children's environment. It inherits little, as the user's may hold real AWS keys, proxies or secrets."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {
        "TMPDIR": str(scratch),
        "FORK_SERVER": str(scratch / "forks"),
        "PYTHONUTF8": "1",
        "MALLOC_ARENA_MAX": "2",  # otherwise glibc keeps the memory that each thread has freed
        "OPENBLAS_NUM_THREADS": "1",  # otherwise importing NumPy starts threads in the fork server
    }


class ForkServer(Service):
    name = "the fork server"

    def start(self, scratch: Path) -> None:
        (scratch / "forks").unlink(missing_ok=True)
        with socket.create_server(str(scratch / "forks"), family=socket.AF_UNIX, backlog=128) as requests:
            command = [sys.executable, "-u", "-m", "backroom.local.stack.instances.fork_server", str(requests.fileno())]
            self.launch(
                command, temporary_folder=scratch, env=_environment(scratch), cwd=scratch, pass_fds=[requests.fileno()]
            )


class Ministack(Service):
    name = "ministack"

    def start(self, scratch: Path, public: socket.socket, public_url: str | None) -> Cloud:
        """Start ministack. Call `await_ready` before using it."""
        with listen() as control:
            port = self._port = control.getsockname()[1]
            # ministack does not verify signatures made with its root key, so the key's id must be unguessable.
            cloud = Cloud(f"http://127.0.0.1:{port}", f"AKIA{secrets.token_hex(16).upper()}", secrets.token_hex())
            settings = {
                "AUTH": "true",
                # By default no account-wide limit, which would let one busy function throttle the rest.
                "LAMBDA_ACCOUNT_CONCURRENCY": os.environ.get("BACKROOM_MAX_INSTANCES", "0"),
                "LOG_LEVEL": "WARNING",
                "GATEWAY_PORT": str(port),
                "BIND_HOST": "127.0.0.1",
                "MINISTACK_HOST": "127.0.0.1",
                "IOT_MTLS_ENABLED": "0",
                "SFTP_ENABLED": "0",
                "DOCKER_HOST": f"unix://{scratch}/no-docker",
                "STATE_DIR": str(scratch / "state"),
            }
            sockets = [control.fileno(), public.fileno()]
            arguments = [*map(str, sockets), str(self.folder.bucket.root), public_url or ""]
            self.launch(
                [sys.executable, "-m", "backroom.local.stack.server.main", *arguments],
                env=_environment(scratch) | cloud.environment() | settings,
                cwd=scratch,
                pass_fds=sockets,
            )
        return cloud

    def await_ready(self) -> None:
        """Fails if the process dies. A call to its port would then hang, since the socket stays open."""
        self.wait_until(self._answers)

    def _answers(self) -> bool:
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=2)) as connection:
            try:
                connection.request("HEAD", "/")
                connection.getresponse().close()
            except OSError:
                return False
        return True
