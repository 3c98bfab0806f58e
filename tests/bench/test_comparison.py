"""With stand-ins for recognisers: tests/cli runs the real ones."""

import base64
import csv
import json
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

from oidocli.audio import read_audio
from oidocli.bench.accuracy import Bench
from oidocli.bench.clips import Clip, ClipSet
from oidocli.bench.comparison import Result, compare
from oidocli.bench.journal import Journal
from oidocli.bench.report import Outputs
from oidocli.bench.systems import Entrants, System
from oidocli.bench.transcripts import Transcripts
from oidocli.corpus import Utterance, read_corpus
from oidocli.corpus.text import normalise
from oidocli.errors import OidoError


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def texts_of(path, texts):
    return write_rows(path, [{"file": f"{n}.wav", "text": text} for n, text in enumerate(texts)])


@pytest.fixture
def clips(record):
    utterances = (Utterance(record(f"{n}.wav", n), "a b c d", f"line {n}") for n in range(12))
    return ClipSet("set", [Clip.of(one) for one in utterances])


def test_a_paired_difference_is_sharper_than_the_scores(clips, tmp_path):
    first = ["a b c d", "a"] * 6
    paths = texts_of(tmp_path / "1", first), texts_of(tmp_path / "2", [t[2:] for t in first])
    systems = [System(path.name, Transcripts(path)) for path in paths]
    one, two = compare(systems, [clips], normalise)
    assert (one.score.wer, two.score.wer, one.difference) == (37.5, 62.5, None)
    assert one.interval[1] > two.interval[0]
    assert (two.difference, two.difference_interval) == (25, (25, 25))

    thrice = Result.mean(clips, [two] * 3)
    assert (thrice.score.wer, thrice.difference, thrice.interval) == (62.5, 25, two.interval)


def run(clips, transcribe, key="model", fresh=False):
    [result] = compare([System("s", Journal(key, transcribe, fresh=fresh))], [clips], normalise)
    return result.score


def test_an_interrupted_run_goes_on_where_it_stopped(clips, oido_home, record):
    heard = []

    def transcribe(samples, most=99):
        if len(heard) == most:
            raise KeyboardInterrupt
        heard.append(samples)
        return "a b c"

    with pytest.raises(KeyboardInterrupt):
        run(clips, lambda samples: transcribe(samples, 5))
    [journal] = (oido_home / "cache" / "transcripts").iterdir()
    journal.write_bytes(journal.read_bytes()[:-4])  # as a power cut leaves it
    assert (run(clips, transcribe).errors, len(heard)) == (12, 5 + 8)

    record("3.wav", 99)
    run(clips, transcribe)
    assert len(heard) == 14
    assert run(clips, lambda _: "", key="another model").errors == 48
    assert run(clips, lambda _: "a b c d", fresh=True).errors == 0


def test_unreadable_clips_are_named_together_and_give_no_score(clips, tmp_path):
    for name in ("1.wav", "7.wav"):
        (tmp_path / name).write_text("not audio")
    heard = []
    with pytest.raises(OidoError, match=r"2 faults:\n  line 1: \S+1\.wav.*\n  line 7"):
        run(clips, lambda samples: heard.append(samples) or "")
    assert len(heard) == 10


def test_transcripts_are_found_by_as_much_of_the_path_as_tells_clips_apart(record, tmp_path):
    places = [("ann/1.wav", None), ("bo/1.wav", None), ("long.wav", 0), ("long.wav", 2.5)]
    clips = [Clip.of(Utterance(record(name), "", offset=offset)) for name, offset in places]
    rows = [
        {"path": "long", "offset": 2.5, "text": "reference", "pred_text": "four"},
        {"path": "long.mp3", "text": "three"},
        {"path": "C:\\data\\bo\\1.flac", "text": ""},
        {"path": "/elsewhere/ann/1.wav", "text": "one"},
    ]
    path = tmp_path / "other.jsonl"
    assert Transcripts(write_rows(path, rows)).texts(clips) == ["one", "", "three", "four"]
    assert Transcripts(path).texts(clips[:1]) == ["one"]
    with pytest.raises(OidoError, match=r"no row for 1\.wav"):
        Transcripts(write_rows(path, rows[:3])).texts(clips)
    with pytest.raises(OidoError, match=r"line 5: long\.wav has another text at .* line 2"):
        Transcripts(write_rows(path, [*rows, {"path": "long.mp3", "text": "x"}])).texts(clips)


def test_users_text_stays_text_in_every_report(record, tmp_path, capsys):
    name, system = "=1+1 &amp; $x^$.wav", "_$a{$ &lt; 語"
    record(name)
    row = {"path": name, "text": "¿Año <script>\x1b[2J"}
    manifest = write_rows(tmp_path / "@mine.jsonl", [row])
    other = write_rows(tmp_path / f"{system}.jsonl", [row | {"text": "ano script 2j"}])
    page, table = tmp_path / "r.html", tmp_path / "r.csv"
    outputs = Outputs(files=[page, table])
    Bench(Entrants(transcripts=[other]), outputs, "plain", None).manifests([manifest])

    printed = capsys.readouterr()
    assert "[año -> ano] script 2j" in printed.out
    assert "33.33" in printed.out
    assert "digits" in printed.err

    parser, shown, html = HTMLParser(), [], page.read_text("utf-8")
    parser.handle_data = shown.append
    parser.feed(html)
    assert all(text in "".join(shown) for text in (name, system, "33.33"))
    assert "<script" not in html
    sources = re.findall(r'(?:src|href)="(.*?)"', html)
    assert [source.partition(",")[0] for source in sources] == ["data:image/svg+xml;base64"] * 2
    for source in sources:
        assert system in ElementTree.fromstring(base64.b64decode(source.split(",")[1])).itertext()

    with table.open(encoding="utf-8-sig", newline="") as file:
        [cells] = csv.DictReader(file)
    assert (cells["set"], cells["said"], cells["errors"]) == ("'@mine.jsonl", "año script 2j", "1")
    Outputs(files=[table])
    assert Transcripts(table).texts([Clip.of(Utterance(record(name), ""))]) == ["ano script 2j"]


def test_a_report_replaces_no_manifest(tmp_path):
    (tmp_path / "mine.csv").write_text("path,text\n")
    for name, cause in (("mine.csv", "not a report"), ("a.jsonl", ".html"), ("x/a.html", "folder")):
        with pytest.raises(OidoError, match=cause):
            Outputs(files=[tmp_path / name])


def test_another_system_hears_the_saved_clips_and_is_scored_on_no_others(record, tmp_path, capsys):
    speech = [read_audio(record(f"{n}.wav", n)) for n in range(4)]
    corpus = texts_of(tmp_path / "corpus.jsonl", ["a b"] * 4)
    for seed, name in enumerate(["car/ch01.wav", "car/ch02.wav", "tap.wav"], 10):
        record(f"noises/{name}", seed, 5_000)

    def bench(save=None, transcripts=(), limit=None, seed=0, snrs=(10, 0)):
        outputs = Outputs(as_json=bool(transcripts))
        options = {"noises": [tmp_path / "noises"], "babble": True, "rooms": "synthetic"}
        Bench(Entrants(transcripts=transcripts), outputs, "plain", limit).noise(
            corpus, snrs=snrs, seed=seed, save=save, **options
        )

    bench(save=tmp_path / "all")
    rows = [json.loads(line) for line in (tmp_path / "all/manifest.jsonl").read_text().splitlines()]
    saved = read_corpus(tmp_path / "all")
    assert len({one.audio for one in saved}) == 4 * 8
    for row, one in zip(rows, saved, strict=True):
        clean = speech[int(one.audio.name[0])].astype(float)
        added = one.samples() - clean
        if row["snr_db"] is not None:
            ratio = 10 * np.log10((clean**2).sum() / (added**2).sum())
            assert ratio == pytest.approx(row["snr_db"], abs=0.05)
        assert added.any() == (row["condition"] != "as recorded")

    bench(save=tmp_path / "some", limit=2, snrs=[0])
    some = list((tmp_path / "some").glob("*.wav"))
    assert len(some) == 2 * 5
    for path in some:
        assert path.read_bytes() == (tmp_path / "all" / path.name).read_bytes()
    with pytest.raises(OidoError, match="not an empty folder"):
        bench(save=tmp_path)

    heard = [row | {"pred_text": "a" if row["snr_db"] == 0 else "a b"} for row in rows]
    other = [write_rows(tmp_path / "other.jsonl", heard)]
    bench(transcripts=other)
    scores = map(json.loads, capsys.readouterr().out.splitlines())
    assert {one["condition"]: one["wer"] for one in scores} == {
        "as recorded": 0,
        **{f"{name} 10 dB": 0 for name in ("car", "tap", "babble")},
        **{f"{name} 0 dB": 50 for name in ("car", "tap", "babble")},
        "synthetic rooms": 0,
        "mean": pytest.approx(150 / 7, abs=1e-3),
    }
    with pytest.raises(OidoError, match="no row for"):
        bench(transcripts=other, seed=1)
