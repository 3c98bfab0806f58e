import json
import wave

import numpy as np
import pytest

from oidocli.corpus import read_corpus
from oidocli.errors import OidoError

RAMP = np.arange(48_000).astype(np.int16)
EXPECTED = [("a.wav", 'Sí, "año"'), ("ñ b.wav", ""), ("a.wav", "NA")]
CSV = 'path,text\na.wav,"Sí, ""año"""\nsub/ñ b.wav,\na.wav,NA\n'
JSON = "".join(
    json.dumps({"audio_filepath": path, "text": text}) + "\n"
    for path, (_, text) in zip(("a.wav", "sub/ñ b.wav", "a.wav"), EXPECTED, strict=True)
)


@pytest.fixture
def read(tmp_path):
    for name in ("a.wav", "sub/ñ b.wav", "clips/c.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        with wave.open(str(tmp_path / name), "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes(RAMP.tobytes())

    def read(content, name="list.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        return read_corpus(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        "My clips,\n,\n" + CSV.replace("\n", ",,\n,,\n"),
        CSV.replace("path,text", " File Name , TRANSCRIPT").replace("wav,", "wav, "),
        CSV.replace("sub/ñ", "sub\\n\N{COMBINING TILDE}"),
        CSV.replace("sub/", "\ufeffpath,text\nsub/"),
        'sep=;\npath;text\na.wav;Sí, "año"\nsub/ñ b.wav;\na.wav;NA',
        'sentence\tpath\n"Sí, ""año"""\ta.wav\n\tsub/ñ b.wav\nNA\ta.wav\n',
        JSON,
        "\ufeff\r\n" + JSON.replace("\n", "\r\n\r\n").replace('"text"', '"Text"'),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(read, content):
    assert [(one.audio.name, one.text) for one in read(content)] == EXPECTED


def test_a_common_voice_folder_whose_sentences_open_quotes(read, tmp_path):
    read('path\tsentence\tage\nc.wav\t"One\t\nc.wav\ttwo" too\t\n', "validated.tsv")
    assert [one.text for one in read_corpus(tmp_path)] == ['"One', 'two" too']

    for name in ("train.tsv", "test.tsv"):
        read("path\tsentence\nc.wav\tone\n", name)
    with pytest.raises(OidoError, match="both a training set and a test set"):
        read_corpus(tmp_path)


def test_every_bad_row_is_named_at_once(read):
    rows = ['a.wav,"two\nlines",', "gone.wav,x,", "a.wav,yes, 1,2", "a.wav", "a.wav,x,1:30", '"a']
    with pytest.raises(OidoError) as caught:
        read("\n".join(["path,text,offset", *rows]))
    title, *faults = caught.value.problem.splitlines()
    assert "5 faults" in title
    causes = ["no file gone.wav", "more cells", "no text", "1:30", "quotes"]
    for number, (fault, cause) in enumerate(zip(faults, causes, strict=True), 4):
        assert f"list.csv, line {number}: " in fault
        assert cause in fault


@pytest.mark.parametrize(
    ("content", "encoding", "cause"),
    [
        (CSV, "utf-16", "not UTF-8"),
        (CSV, "cp1252", "not UTF-8"),
        ("", "utf-8", "no header"),
        ("a.wav,hello\n", "utf-8", "no header"),
        ("path,text\n", "utf-8", "no recordings"),
        ("path,text,text\na.wav,x,y\n", "utf-8", "two `text`"),
        ("path,text,sentence\na.wav,x,y\n", "utf-8", "both `text` and `sentence`"),
        ('path,text,offset\na.wav,x,"1,234"\n', "utf-8", "1,234"),
        ('[{"path": "a.wav", "text": ""}]', "utf-8", "not JSON Lines"),
        ('{"path": "a.wav", "text": null}', "utf-8", "no text"),
        ("# mine\n" + JSON, "utf-8", "line 1: this is not one whole JSON"),
        (JSON[:-9], "utf-8", "line 3: this is not one whole JSON"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, encoding, cause):
    with pytest.raises(OidoError, match=cause):
        read(content, encoding=encoding)


@pytest.mark.parametrize(
    ("columns", "values", "stretch"),
    [
        ("offset;duration", "0,5;1.25", slice(8_000, 28_000)),
        ("start;end", "1;2", slice(16_000, 32_000)),
        ("offset", "2", slice(32_000, None)),
        ("duration", "1", slice(16_000)),
        ("duration", "2.5", slice(None)),  # rounded
        ("duration", "3000", slice(None)),
    ],
)
def test_a_stretch_of_a_recording(read, columns, values, stretch):
    [one] = read(f"path;text;{columns}\na.wav;x;{values}\n")
    np.testing.assert_array_equal(one.samples(), RAMP[stretch])


def test_milliseconds_are_not_taken_for_seconds(read):
    [one] = read("path,text,offset,duration\na.wav,x,0,500\n")
    with pytest.raises(OidoError, match=r"line 2: a\.wav ends at 3\.0 s.*in seconds"):
        one.samples()
