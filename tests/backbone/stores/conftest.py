import pytest
from moto.server import ThreadedMotoServer

from support import worlds


@pytest.fixture(scope="package")
def moto_url():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()
    server._server.server_close()


@pytest.fixture(autouse=True)
def moto(moto_url):
    with worlds.of({"AWS_ENDPOINT_URL": moto_url}):
        yield
