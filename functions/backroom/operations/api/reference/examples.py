"""The examples of request bodies in the API reference: for each operation, by title. Tests validate every one."""

from backroom.backbone.models import JsonObject

_FILE = "file_ID"
_CART = {"lines": [{"sku": "MUG", "quantity": 2}], "codes": ["WELCOME"]}
_SALE = {"id": "MUG-SALE", "sku": "MUG", "price": "9.00", "starts_at": "2027-11-26", "ends_at": "2027-11-29"}
_INSTANCE = {"texts": {"greeting": "For Dad"}, "uploads": {"photo": _FILE}}
_SCENE = {
    "tag": "Frame",
    "width": 1050,
    "height": 750,
    "fill": "#ffffff",
    "children": [
        {"tag": "Rect", "elementKey": "photo", "x": 50, "y": 50, "width": 950, "height": 520, "fill": "#dddddd"},
        {"tag": "Text", "elementKey": "greeting", "x": 50, "y": 610, "width": 950, "fontSize": 60, "text": "Hello"},
    ],
}
_DESIGN = {"print": {"width_mm": 177.8, "height_mm": 127}, "scene": _SCENE}

_OPERATIONS: dict[str, dict[str, JsonObject]] = {
    "create_key": {
        "For a server": {"name": "shop", "scopes": ["conversion", "pricing:read"]},
        "For a shop's page": {"name": "page", "scopes": ["composition:preview"], "origins": ["https://shop.example"]},
    },
    "start_upload": {"A large file": {"name": "catalogue.xlsx", "size": 18_250_112}},
    "create_link": {"For a day": {"expires_in": 86_400}},
    "retry_job": {"As it was": {}, "With the document's password": {"password": "open sesame"}},
    "change_settings": {
        "Run more conversions at once": {"conversion": {"concurrency": 6}},
        "Switch an engine off for Word files": {"conversion": {"word": {"engines": {"oxide": False}}}},
        "Go back to a default": {"conversion": {"concurrency": None}},
    },
    "create_webhook": {"For conversions": {"url": "https://shop.example/webhook", "events": ["conversion.*"]}},
    "change_webhook": {"Enable it again": {"enabled": True}},
    "rotate_webhook_secret": {"With a day's grace": {"grace_seconds": 86_400}, "After a leak": {"grace_seconds": 0}},
    "replay_failed_deliveries": {"All": {}, "From a time on": {"since": "2027-11-26T00:00:00Z"}},
}
_COMPOSITION: dict[str, dict[str, JsonObject]] = {
    "save_template": {"A postcard": _DESIGN},
    "preview_draft": {"A postcard": {"design": _DESIGN, **_INSTANCE}},
    "read_draft_slots": {"A postcard": _DESIGN},
    "read_draft_picture": {"An upload": {"source": _FILE}},
    "read_draft_font_families": {"Those of a template": {"template": "postcard"}},
    "read_draft_font_subset": {"A few letters": {"family": "Noto Sans", "characters": "Helo"}},
    "read_form": {"A postcard": {"template": "postcard"}},
    "read_photo": {"An upload": {"source": _FILE}},
    "preview_design": {"A postcard": {"version": "VERSION", **_INSTANCE}},
    "save_design": {"A postcard": {"version": "VERSION", **_INSTANCE}},
    "create_preview": {"A postcard": {"template": "postcard", **_INSTANCE}},
    "create_submission": {
        "An order": {
            "order_no": "A1001",
            "output": {"format": "pdf"},
            "items": [{"template": "postcard", "instances": [_INSTANCE]}],
        }
    },
    "approve_submission": {"As it was seen": {"revision": 1, "review": "waiting"}},
    "reject_submission": {"With a reason": {"reason": "The photo is blurred", "revision": 1, "review": "waiting"}},
    "recompose_submission": {"Correct an item": {"items": [{"id": "job_ID", "instances": [_INSTANCE]}], "hold": True}},
    "preview_correction": {"Another text": {"texts": {"greeting": "For Mum"}}},
}
_CONVERSION: dict[str, dict[str, JsonObject]] = {
    "create_conversion": {
        "To PDF": {"source": _FILE},
        "A thumbnail": {"source": _FILE, "to": "webp", "pages": "1", "width": 400},
        "A merge": {"sources": [_FILE, "https://shop.example/terms.pdf"], "properties": {"Title": "Offer 12"}},
    },
}
_CAPTCHA: dict[str, dict[str, JsonObject]] = {
    "create_site": {"A shop": {"name": "shop", "hostnames": ["shop.example"]}},
    "change_site": {"Before a busy day": {"surge_visitors": 5000, "tokens_per_hour": 100}},
    "rotate_secret": {"With an hour's grace": {"grace_seconds": 3600}, "After a leak": {"grace_seconds": 0}},
    "replace_backgrounds": {"Your own": {"pictures": [_FILE]}, "The built-in scenes": {"pictures": []}},
    "replace_voice": {
        "Your own": {"clips": {str(digit): f"{_FILE}{digit}" for digit in range(10)}},
        "The built-in voice": {"clips": {}},
    },
    "serve_challenge": {"In German": {"sitekey": "site_ID", "lang": "de"}},
    "answer_challenge": {"The digits of a voice": {"answer": "409172"}},
    "verify_token": {"A token": {"secret": "SECRET", "response": "TOKEN"}},
}
_PRICING: dict[str, dict[str, JsonObject]] = {
    "create_change": {
        "A SKU": {"skus": [{"id": "MUG", "price": "12.00", "currency": "EUR", "shop": "gifts"}]},
        "A coupon of 10% for a shop": {
            "coupons": [{"id": "TEN", "layer": "shop_coupon", "percent": "10"}],
            "relations": [{"coupon": "TEN", "scope": "shop", "target": "gifts"}],
        },
        "A coupon with a code": {
            "coupons": [{"id": "NEW", "layer": "shop_coupon", "amount": "5", "currency": "EUR", "code": "WELCOME"}],
            "relations": [{"coupon": "NEW", "scope": "shop", "target": "gifts"}],
        },
        "A sale": {"activities": [_SALE]},
        "A dry run of a file": {"source": _FILE, "dry_run": True},
    },
    "read_many_prices": {"Two SKUs": {"skus": ["MUG", "LAMP"]}},
    "count_reach": {"One shop": {"relations": [{"scope": "shop", "target": "gifts"}]}},
    "price_cart": {"With a code": _CART},
    "create_redemption": {"An order": {"order_no": "A1001", "cart": _CART, "total": "19.00"}},
    "simulate_price": {"A sale": {"sku": "MUG", "at": "2027-11-27", "changes": {"activities": [_SALE]}}},
    "preview_price_file": {"A file": {"source": _FILE}},
    "export_prices": {"For Excel": {"format": "xlsx", "shop": "gifts"}},
    "create_feed": {"One shop": {"shop": "gifts"}},
    "save_marketplace": {"Two layers": {"thresholds": "progressive", "layers": [{"name": "shop"}, {"name": "site"}]}},
    "recalibrate_prices": {"Only report": {"dry_run": True}},
    "verify_prices": {"One SKU": {"skus": ["MUG"]}},
}

EXAMPLES = _OPERATIONS | _COMPOSITION | _CONVERSION | _CAPTCHA | _PRICING
