"""The function that reads prices. It is apart from the API so that nothing starves it."""

from backroom.backbone.api import Api
from backroom.backbone.logs import logged
from backroom.pricing import reading

handler = logged(Api(reading.routes))
