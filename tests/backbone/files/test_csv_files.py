import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backroom.backbone.files.csv_files import DELIMITERS, CsvFile, MalformedCsv, Unterminated

tables = st.lists(st.lists(st.text('a1 ,;|"\né杯', max_size=5), min_size=2, max_size=4), min_size=1, max_size=4)


def saved(folder, text, encoding="utf-8"):
    (folder / "file.csv").write_bytes(text.encode(encoding))
    return CsvFile(folder / "file.csv", encoding)


@given(tables, st.sampled_from(DELIMITERS), st.sampled_from(["utf-8", "utf-16", "gb18030"]), st.booleans())
def test_rows_come_back_as_they_were_written(tmp_path_factory, rows, delimiter, encoding, is_declared):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    start = "\ufeff" + f"sep={delimiter}\r\n" * is_declared
    file = saved(tmp_path_factory.getbasetemp(), start + text.getvalue(), encoding)
    assert file.delimiters() == (delimiter if is_declared else DELIMITERS)
    assert list(file.rows(delimiter, keep_spaces=True)) == rows


def test_only_a_last_row_without_a_line_break_is_marked(tmp_path):
    assert [isinstance(row, Unterminated) for row in saved(tmp_path, "a,1\nb,2").rows(",")] == [False, True]


def test_an_open_quotation_mark_names_its_row(tmp_path):
    with pytest.raises(MalformedCsv) as raised:
        list(saved(tmp_path, 'a,1\nb,"2\nc,3\n').rows(",", strict=True))
    assert raised.value.row == 2
