"""Writes PDF/A. A file is changed as little as possible, and is never returned with a violation.

pikepdf repairs the metadata and validates the file. We embed the standard fonts. A page that still breaks the rules,
for example by transparency in PDF/A-1, is replaced by a picture of itself.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import pikepdf
import pypdfium2
from pikepdf import pdfa

from backroom.backbone.errors import Permanent
from backroom.conversion.output import editing
from backroom.conversion.output import properties as document_properties
from backroom.conversion.output.options import Flavour
from backroom.conversion.output.pdfa import font_repairs, page_pictures
from backroom.conversion.rules.warnings import ConversionWarning

# PDF/A allows gradients and Type 3 fonts, which Chromium uses for Chinese and emoji, but the validator skips them.
_ALLOWED_BUT_UNCHECKED = re.compile(r"(?i)pattern|shading|Type 3 font")
# Keys that do not affect how a page looks, and that the validator does not know or PDF/A-1 does not have.
_NEEDLESS_KEYS = ("/Tabs", "/ProcSets", "/SE", "/PieceInfo", "/Thumb", "/ColorTransform")
_CMYK_OPERATOR = re.compile(rb"\d\s+[kK]\b")
_MAX_NAMED_PAGES = 12


def write(
    source: Path, target: Path, flavour: Flavour, properties: Mapping[str, str], page_numbers: list[int]
) -> list[ConversionWarning]:
    """`page_numbers` are what the warnings call the pages."""
    with pikepdf.open(source) as pdf:
        _remove_needless_keys(pdf)
        font_repairs.embed_standard_fonts(pdf)
        if flavour == "1b":
            font_repairs.list_type1_glyphs(pdf)
        report = _declare(pdf, flavour, properties)
        if not _faults(pdf, report):
            pdf.save(target, **report.save_kwargs)
            return _unchecked(report)

        faulty = [index for index in range(len(pdf.pages)) if _is_faulty(pdf, index, flavour)]
        with pypdfium2.PdfDocument(source) as drawn:
            drawn.init_forms()
            page_pictures.replace(pdf, drawn, faulty)
        pdf.remove_unreferenced_resources()  # pages may share one list, which still names what the others used
        warnings = [_rasterized([page_numbers[index] for index in faulty], flavour)] if faulty else []
        report = _declare(pdf, flavour, properties)
        if not _faults(pdf, report):
            pdf.save(target, **report.save_kwargs)
            return warnings + _unchecked(report)

        # The fault is outside the pages: a script, an attachment, a form or the like. A copy of the pages has none.
        with pikepdf.new() as copy:
            copy.add_pages_from(pdf, forms="strip")
            copy.trailer.Info = copy.copy_foreign(pdf.docinfo)
            if flavour == "3b":
                editing.copy_attachments(pdf, copy)
            report = _declare(copy, flavour, properties)
            if faults := _faults(copy, report):
                raise Permanent("pdfa_failed", f"it cannot be made PDF/A-{flavour}: {faults[0].message[:200]}")
            copy.save(target, **report.save_kwargs)
        if flavour != "3b" and (names := ", ".join(f'"{name}"' for name in pdf.attachments)):
            detail = f"PDF/A-{flavour} cannot hold the attachments {names[:500]}; PDF/A-3b can"
            warnings.append(ConversionWarning("attachments_dropped", detail))
        return warnings + _unchecked(report)


def _remove_needless_keys(pdf: pikepdf.Pdf) -> None:
    holders = [each for each in pdf.objects if isinstance(each, pikepdf.Dictionary | pikepdf.Stream)]
    resources = [each["/Resources"] for each in holders if isinstance(each.get("/Resources"), pikepdf.Dictionary)]
    needless = [(holder, key) for holder in (*holders, *resources) for key in _NEEDLESS_KEYS]
    needless += [(each, "/CIDToGIDMap") for each in holders if each.get("/Subtype") == "/Type3"]
    needless += [(pdf.Root[key], "/Type") for key in ("/ViewerPreferences", "/MarkInfo") if key in pdf.Root]
    needless += [(each, "/Pattern") for each in (*holders, *resources) if each.get("/Pattern") == pikepdf.Dictionary()]
    for holder, key in [*needless, (pdf.trailer, "/DocChecksum"), (pdf.Root, "/OpenAction")]:
        if key in holder:
            del holder[key]


def _declare(pdf: pikepdf.Pdf, flavour: Flavour, properties: Mapping[str, str]) -> pdfa.Report:
    """Repair the metadata, declare PDF/A, and validate the file as it would be saved."""
    pdfa.prepare(pdf, flavour)
    document_properties.write(pdf, properties)  # afterwards, because `prepare` names itself as the producer
    return pdfa.check(pdf, flavour)


def _faults(pdf: pikepdf.Pdf, report: pdfa.Report) -> list[pdfa.Finding]:
    """The findings, except what is merely unchecked and cannot hide transparency, in PDF/A-1, or CMYK."""
    if report.flavour.part == 1 or report.passed or any(map(_may_hide_cmyk, pdf.objects)):
        return report.findings
    return [
        each for each in report.findings if each.kind == "violation" or not _ALLOWED_BUT_UNCHECKED.search(each.message)
    ]


def _may_hide_cmyk(holder: pikepdf.Object) -> bool:
    """Whether this is, or holds, a gradient, tile or Type 3 font in CMYK, which the sRGB output intent forbids."""
    if isinstance(holder, pikepdf.Stream):
        is_tile = "/PatternType" in holder
        return _may_hide_cmyk(holder.stream_dict) or (is_tile and bool(_CMYK_OPERATOR.search(holder.read_bytes())))
    if not isinstance(holder, pikepdf.Dictionary):
        return False
    glyphs = holder.get("/CharProcs", pikepdf.Dictionary()).items()
    text = holder.unparse(resolved=True)
    is_gradient = b"/ShadingType" in text
    return (is_gradient and b"/DeviceCMYK" in text) or any(
        _CMYK_OPERATOR.search(each.read_bytes()) for _, each in glyphs
    )


def _is_faulty(pdf: pikepdf.Pdf, index: int, flavour: Flavour) -> bool:
    with editing.select(pdf, [index]) as page:
        return bool(_faults(page, _declare(page, flavour, {})))


def _unchecked(report: pdfa.Report) -> list[ConversionWarning]:
    detail = "it has gradients or Type 3 fonts, which PDF/A allows and the validator does not look into"
    return [ConversionWarning("pdfa_unchecked", detail)] if report.findings else []


def _rasterized(numbers: list[int], flavour: Flavour) -> ConversionWarning:
    named = ", ".join(map(str, numbers[:_MAX_NAMED_PAGES])) + " and more" * (len(numbers) > _MAX_NAMED_PAGES)
    detail = f"PDF/A-{flavour} does not allow all that is on these pages, so each is a picture with searchable text"
    return ConversionWarning("rasterized", f"{detail}: {named}")
