"""A shop with one product: personalise a mug, price it, pass the captcha, and get the print file and an invoice.

`backroom demo --shop` runs it. The browser gets only the publishable key and the captcha's site key.
"""

import secrets
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, quote

import jinja2
import requests

PAGES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent / "pages"), autoescape=True)
Fields = dict[str, str]


class Refused(Exception):
    """Its text is shown to the shopper."""


@dataclass
class Shop:
    url: str
    secret_key: str
    publishable_key: str
    sitekey: str
    captcha_secret: str
    template: str
    sku: str
    code: str
    trial: bool

    def product(self, fields: Fields) -> str:
        price = self.call("POST", "/v1/pricing/carts", json=self.cart_of({}))
        return self.page("product", price=price, design=fields.get("design", ""))

    def cart(self, fields: Fields, problem: str = "") -> str:
        picture = self.call("GET", f"/v1/designs/{quote(fields['design'], safe='')}/preview?size=1000")
        price = self.call("POST", "/v1/pricing/carts", json=self.cart_of(fields))
        return self.page("cart", picture=picture, price=price, fields=fields, problem=problem)

    def order(self, fields: Fields) -> str:
        answer = {"secret": self.captcha_secret, "response": fields.get("g-recaptcha-response", "")}
        if not requests.post(f"{self.url}/captcha/siteverify", answer, timeout=30).json()["success"]:
            return self.cart(fields, "Please show that you are not a robot.")

        order_no, cart = secrets.token_hex(4).upper(), self.cart_of(fields)
        price = self.call("POST", "/v1/pricing/carts", json=cart)
        if price["total"] != fields["total"]:
            return self.cart(fields, "The price has changed. Please check it.")
        sale = {"order_no": order_no, "cart": cart, "total": price["total"]}
        redemption = self.call("POST", "/v1/pricing/redemptions", json=sale)
        try:
            # A real shop takes the payment here, and prints on the event `submission.approved`.
            item = {"template": self.template, "instances": [{"design": fields["design"]}]}
            order = {"order_no": order_no, "items": [item], "output": {"format": "pdf"}, "trial": self.trial}
            printed = self.finish("/v1/submissions", self.call("POST", "/v1/submissions", json=order))
        except Refused:
            self.call("DELETE", f"/v1/pricing/redemptions/{redemption['id']}")
            raise

        html = self.page("invoice", order_no=order_no, price=price, customer=fields.get("customer", ""))
        source = self.call("POST", f"/v1/files?name=invoice-{order_no}.html", data=html.encode())
        invoice = self.finish("/v1/jobs", self.call("POST", "/v1/conversions", json={"source": source["id"]}))
        return self.page("thanks", printed=printed, invoice=invoice["result"]["files"][0])

    def cart_of(self, fields: Fields) -> dict[str, Any]:
        return {"lines": [{"sku": self.sku, "quantity": 1}], "codes": fields.get("code", "").split()}

    def page(self, name: str, **values: object) -> str:
        public = {name: getattr(self, name) for name in ("url", "publishable_key", "sitekey", "template", "code")}
        return PAGES.get_template(f"{name}.html").render(public | values)

    def call(self, method: str, path: str, **options: Any) -> Any:
        headers = {"Authorization": f"Bearer {self.secret_key}"}
        reply = requests.request(method, self.url + path, headers=headers, timeout=40, **options)
        if not reply.ok:
            raise Refused(reply.json()["detail"])
        return reply.json() if reply.content else None

    def finish(self, collection: str, work: dict[str, Any]) -> Any:
        while work["status"] not in ("completed", "failed"):
            work = self.call("GET", f"{collection}/{work['id']}?wait=20")
        if work["status"] == "failed":
            raise Refused(work["error"]["detail"])
        return work


class Handler(BaseHTTPRequestHandler):
    """The least that serves the three pages. Your web framework takes its place."""

    shop: Shop

    def respond(self) -> None:
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        routes = {"GET /": Shop.product, "GET /cart": Shop.cart, "POST /order": Shop.order}
        try:
            status, html = 200, routes[f"{self.command} {path}"](self.shop, dict(parse_qsl(body or query)))
        except KeyError:
            status, html = 404, self.shop.page("base", problem="There is no such page.")
        except Refused as refusal:
            status, html = 422, self.shop.page("base", problem=f"Sorry: {refusal}.")
        self.send_response(status)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(html.encode())

    do_GET = do_POST = respond

    def log_message(self, *_: object) -> None:
        """Nothing is logged, since a design's id in a URL opens that design."""
