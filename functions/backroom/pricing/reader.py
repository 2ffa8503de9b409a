"""The function that reads prices. It is apart from the API so that nothing starves it."""

from backroom.backbone.http.api import Api
from backroom.backbone.monitoring.logs import logged
from backroom.pricing import reading

handler = logged(Api(reading.routes))
