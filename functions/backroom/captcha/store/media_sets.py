"""The sets of uploaded files that replace the built-in backgrounds or a voice. The table is `captcha_material`."""

from backroom.backbone.stores import database as db

# The name of the set of background pictures. A set of voice clips is named after its language, such as "en".
BACKGROUNDS = "backgrounds"
# Maps a background's position, or a clip's digit, to a file id. Empty when the built-in media are used.
FileIds = dict[str, str]


def get(name: str) -> FileIds:
    return db.value("SELECT files FROM captcha_material WHERE name = :name", name=name) or {}


def save(name: str, files: FileIds) -> None:
    sql = "INSERT INTO captcha_material VALUES (:name, :files) ON CONFLICT (name) DO UPDATE SET files = excluded.files"
    db.run(sql, name=name, files=files)
