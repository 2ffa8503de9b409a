import pytest

from backroom.backbone.files import encodings


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "file.csv"
        path.write_bytes(content)
        return content.decode(encodings.encoding_of(path))

    return read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Größe;Preis\nTasse grün;4,20 €\n", "cp1252"),
        ("Mug;4,20 €\nPlate;12,00 €\n", "cp1252"),
        ("It’s a “fine” mug – really\n", "cp1252"),
        ("姓名,城市\n张三,北京\n李四,上海\n", "gbk"),
        ("Товар;Цена\nКружка белая;420\n", "cp1251"),  # noqa: RUF001
        ("Товар;Цена\nКружка белая;420\n", "cp866"),  # noqa: RUF001
        ("货号;售价;名称;库存\n" + "".join(f"{n};{n},20;杯子;7\n" for n in range(600)), "gbk"),
        (("é" * 3001 + "\n") * 3, "utf-8"),
        ("Peña,£4.20\n", "utf-8"),
        ("Peña,£4.20\n", "utf-16"),
        ("Иван\n", "utf-8"),
        ("plain,1\n", "ascii"),
    ],
    ids=lambda value: value[:10],
)
def test_a_file_that_shows_its_encoding_is_read_in_it(read, text, encoding):
    assert read(text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "line", "word"),
    [
        ("Item,Price\nTea,£4.20\n", 2, "Tea,£4.20"),
        ("name,table\nZoë Müller,1\nJosé Peña,2\n", 3, "Peña,2"),
        ("Größe grün\n" * 20_000 + "Peña\n", 20_001, "Peña"),
    ],
    ids=["a sign", "a name", "past the sample"],
)
def test_a_file_with_two_likely_readings_is_refused_with_both(read, text, line, word):
    with pytest.raises(encodings.UnclearEncoding, match=f'line {line} reads .*"{word}" as cp1252'):
        read(text.encode("cp1252"))


@pytest.mark.parametrize("encoding", ["cp1252", "cp1250", "cp850"])
@pytest.mark.parametrize("text", ["Café;4,20\n", "Jürgen Schäfer,Köln\n", "Núria Gómez\n", "François,Orléans\n"])
def test_a_short_file_is_read_right_or_refused(read, text, encoding):
    try:
        found = read(text.encode(encoding))
    except encodings.UnclearEncoding:
        return
    assert found == text


@pytest.mark.parametrize(("name", "encoding"), [("Ayşe", "cp1254"), ("谢英", "gbk"), ("叶平", "gbk"), ("郑伟", "gbk")])
def test_one_name_that_another_encoding_reads_as_nonsense_is_refused(read, name, encoding):
    with pytest.raises(encodings.UnclearEncoding, match=name):
        read(f"name\n{name}\n".encode(encoding))
