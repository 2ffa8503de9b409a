"""The SQL of templates."""

from datetime import datetime
from typing import NamedTuple

from backroom.backbone.models import Model
from backroom.backbone.stores import database as db
from backroom.composition.models.design import TemplateDesign


class TemplateRow(Model):
    id: str
    design: TemplateDesign
    updated_at: datetime


class TemplateId(NamedTuple):
    id: str


def save(template_id: str, design: TemplateDesign) -> TemplateRow:
    saved_at = db.value(
        """INSERT INTO templates (id, design) VALUES (:id, :design)
           ON CONFLICT (id) DO UPDATE SET design = excluded.design, updated_at = now() RETURNING updated_at""",
        id=template_id,
        design=design.model_dump(),
    )
    return TemplateRow(id=template_id, design=design, updated_at=saved_at)


def find(template_id: str, *, lock: bool = False) -> TemplateRow | None:
    """The template, or None. With `lock`, it cannot be deleted until the transaction ends."""
    sql = db.Prepared(f"SELECT * FROM templates WHERE id = :id {'FOR KEY SHARE' if lock else ''}")
    return db.record(TemplateRow, sql, id=template_id)


def ids(name_part: str, after: str, limit: int) -> list[TemplateId]:
    """A page of template ids. The designs are left out, since a whole page of them may not fit in memory."""
    sql = "SELECT id FROM templates WHERE id > :after AND strpos(lower(id), lower(:part)) > 0 ORDER BY id LIMIT :limit"
    return db.records(TemplateId, sql, part=name_part, after=after, limit=limit)


def delete(template_id: str) -> bool:
    return bool(db.value("DELETE FROM templates WHERE id = :id RETURNING true", id=template_id))
