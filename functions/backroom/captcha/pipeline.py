from backroom.backbone.pipeline import Pipeline
from backroom.captcha import public
from backroom.captcha.routes import routes
from backroom.captcha.stock import CaptchaSettings, health

CAPTCHA = Pipeline(
    name="captcha", routes=[routes], own_routes=[public.routes], settings=CaptchaSettings, health=health, events=[]
)
