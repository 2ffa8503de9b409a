"""Excel's built-in East Asian number formats. A file holds only their ids, and LibreOffice would use American ones."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

_CHINA, _TAIWAN, _JAPAN, _KOREA = "804", "404", "411", "412"
_FONTS = {
    _JAPAN: "ゴシック|明朝|メイリオ|Meiryo|MS P?(Gothic|Mincho)|Yu (Gothic|Mincho)",
    _KOREA: "[가-힣]|Malgun|Gulim|Dotum|Batang",
    _TAIWAN: "細明體|正黑體|標楷體|MingLiU|JhengHei|DFKai",
    _CHINA: "[一-鿿]|SimSun|SimHei|YaHei|DengXian",
}
# For each locale, maps a format code to the built-in ids that stand for it. From ECMA-376, part 1, 18.8.30.
_BUILT_IN: dict[str, dict[str, tuple[int, ...]]] = {
    _CHINA: {
        'yyyy"年"m"月"': (27, 36, 50, 52, 57),
        'm"月"d"日"': (28, 29, 51, 53, 54, 58),
        "m-d-yy": (30,),
        'yyyy"年"m"月"d"日"': (31,),
        'h"时"mm"分"': (32,),
        'h"时"mm"分"ss"秒"': (33,),
        'AM/PMh"时"mm"分"': (34, 55),
        'AM/PMh"时"mm"分"ss"秒"': (35, 56),
    },
    _TAIWAN: {
        "e/m/d": (27, 36, 50, 57),
        'e"年"m"月"d"日"': (28, 29, 51, 54, 58),
        "m/d/yy": (30,),
        'yyyy"年"m"月"d"日"': (31,),
        'hh"時"mm"分"': (32,),
        'hh"時"mm"分"ss"秒"': (33,),
        'AM/PMhh"時"mm"分"': (34, 52, 55),
        'AM/PMhh"時"mm"分"ss"秒"': (35, 53, 56),
    },
    _JAPAN: {
        "ge.m.d": (27, 36, 50, 57),
        'ggge"年"m"月"d"日"': (28, 29, 51, 54, 58),
        "m/d/yy": (30,),
        'yyyy"年"m"月"d"日"': (31,),
        'h"時"mm"分"': (32,),
        'h"時"mm"分"ss"秒"': (33,),
        'yyyy"年"m"月"': (34, 52, 55),
        'm"月"d"日"': (35, 53, 56),
    },
    _KOREA: {
        'yyyy"年" mm"月" dd"日"': (27, 36, 50, 57),
        "mm-dd": (28, 29, 51, 54, 58),
        "mm-dd-yy": (30,),
        'yyyy"년" mm"월" dd"일"': (31,),
        'h"시" mm"분"': (32,),
        'h"시" mm"분" ss"초"': (33,),
        "yyyy-mm-dd": (34, 35, 52, 53, 55, 56),
    },
}
# Excel takes the short and the long date format from Windows' settings. These are each locale's short format, and the
# marker of a cell that uses the long one.
_SHORT_DATES = {_CHINA: "yyyy/m/d", _TAIWAN: "yyyy/m/d", _JAPAN: "yyyy/m/d", _KOREA: "yyyy-mm-dd"}
_LONG_DATE = re.compile(r"(?i)\[\$-(F800|x-sysdate)\]")
_LITERALS = re.compile(r'"[^"]*"|\\.')


def explicit_codes(used: Collection[int], saved: Mapping[int, str], fonts: Sequence[str]) -> dict[int, str]:
    """Maps a format's id to the code that LibreOffice must be given, for those ids in `used` that need one.

    `saved` maps ids to the codes that the workbook stores. `fonts` are the workbook's font names.
    """
    locale = language(fonts)
    codes = {
        each: f"[$-{locale}]{code}" for code, ids in _BUILT_IN[locale].items() for each in ids if each not in saved
    }
    codes |= {each: new for each, code in saved.items() if (new := with_language(code, locale)) != code}
    is_east_asian = codes.keys() & used or any(re.search(names, "".join(fonts[:1])) for names in _FONTS.values())
    if is_east_asian:
        short = _SHORT_DATES[locale]
        codes |= {each: code for each, code in {14: short, 22: f"{short} h:mm"}.items() if each not in saved}
        long = next(f"[$-{locale}]{code}" for code, ids in _BUILT_IN[locale].items() if 31 in ids)
        codes |= {each: long for each, code in saved.items() if _LONG_DATE.match(code)}
    return {each: code for each, code in codes.items() if each in used}


def language(fonts: Iterable[str]) -> str:
    """Guess the locale of the Excel that saved a workbook, from its first East Asian font.

    Returns a Windows locale id in hexadecimal. Without such a font, it is China's.
    """
    return next((code for font in fonts for code, names in _FONTS.items() if re.search(names, font)), _CHINA)


def with_language(code: str, language: str) -> str:
    """Add the language to a format code that spells out numerals ([DBNum2]) or weekdays (aaaa).

    Excel takes that language from its own locale, so the file does not name it.
    """
    if "[$-" in code or not re.search(r"(?i)\[DBNum\d\]|aaa", _LITERALS.sub("", code)):
        return code
    if "dbnum" in code.lower():
        return re.sub(r"(?i)\[DBNum\d\]", rf"\g<0>[$-{language}]", code).replace("G/通用格式", "General")
    return f"[$-{language}]{code}"
