"""Where Chromium, Leafer's bundles and the face detector are."""

import os
import shutil
import sys
from pathlib import Path

PINS = Path(__file__).with_name("package.json")
NPM_FOLDER = Path(sys.prefix) / "share/backroom"
BUNDLES = [
    NPM_FOLDER / "node_modules/leafer-ui/dist/web.min.js",
    NPM_FOLDER / "node_modules/@leafer-in/export/dist/export.min.js",
]
FACE_MODEL = NPM_FOLDER / "node_modules/@mediapipe/face_detection/face_detection_full_range_sparse.tflite"

_NAMES = ("chromium", "google-chrome", "chromium-browser", "Google Chrome", "Chromium")
_MACOS = ("/Applications/Google Chrome.app/Contents/MacOS", "/Applications/Chromium.app/Contents/MacOS")


def chromium() -> str | None:
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), *_MACOS])
    return next(filter(None, (shutil.which(name, path=path) for name in _NAMES)), None)
