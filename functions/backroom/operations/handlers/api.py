"""Serves everything under /v1 except price reads, and also links, /health and the console."""

from backroom.backbone.http.api import Api
from backroom.backbone.monitoring.logs import logged
from backroom.operations import pipelines
from backroom.operations.api.routes import SHARED

handler = logged(Api(*SHARED, *(group for pipeline in pipelines.deployed() for group in pipeline.routes)))
