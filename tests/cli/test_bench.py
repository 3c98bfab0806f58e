import json
from pathlib import Path

import jiwer
import pytest
from support.command import fails, records, succeeds

from oidocli.bench.librispeech import load_split


def test_wer_is_that_of_the_transcripts_on_every_device(built, librispeech):
    chosen = load_split("dev-other", librispeech, limit=3)
    heard = records("transcribe", *(one.audio for one in chosen))
    wer = jiwer.wer([one.text.lower() for one in chosen], [one["text"] for one in heard])
    assert 0 < wer < 0.3

    succeeds("flash", "virtual")
    command = ["bench", "librispeech", "--data", librispeech, "--split", "dev-other", "--limit", 3]
    for device in ([], ["--port", "virtual"]):
        [result] = records(*command, *device)
        assert result["wer"] == pytest.approx(100 * wer, abs=1e-3)
        assert result["errors"] == round(wer * result["words"])
        assert (result["utterances"], result["whole_split"]) == (3, False)


def test_the_float_model_is_scored_without_a_build(checkpoint, librispeech, monkeypatch):
    monkeypatch.setenv("OIDO_MODELS", str(checkpoint.parent))
    done = succeeds("bench", "librispeech", "--data", librispeech, "--limit", 2, "--float")
    rows = {line.split()[0]: line.split() for line in done.stdout.splitlines() if line.strip()}
    assert (rows["test-clean"][-1], rows["test-other"][-1]) == ("3.68", "8.11")
    assert float(rows["test-clean"][-3]) < 20
    assert done.stderr == ""


def test_a_manifest_on_a_build_its_float_model_and_its_own_transcripts(built, librispeech):
    chosen = load_split("dev-other", librispeech, limit=2)
    rows = "".join(f"{one.audio};{one.text.capitalize()}.\r\n" for one in chosen)
    Path("mine.csv").write_bytes(f"Path;Sentence\r\n{rows}".encode("utf-8-sig"))
    heard = succeeds("transcribe", "--json", *(one.audio for one in chosen)).stdout
    Path("other.jsonl").write_text(heard)
    wer = jiwer.wer(
        [one.text.lower() for one in chosen], [json.loads(x)["text"] for x in heard.splitlines()]
    )

    scores = records(
        "bench", "manifest", "mine.csv", "--with-float", "--transcripts", "other.jsonl"
    )
    assert [one["system"] for one in scores] == ["int8", "int8 in float", "other"]
    assert scores[0]["wer"] == pytest.approx(100 * wer, abs=1e-3)
    assert (scores[2]["baseline"], scores[2]["difference"]) == ("int8", 0)

    done = succeeds("bench", "noise", "mine.csv", "--babble", "--snr", -5, "--json")
    clean, noisy = map(json.loads, done.stdout.splitlines())
    assert clean["errors"] == scores[0]["errors"] < noisy["errors"]
    assert "Took 2 transcripts from an earlier run" in done.stderr


def test_a_wrong_split_or_folder(built):
    assert "test-clean" in fails("bench", "librispeech", "--split", "clean")
    assert "no test-clean folder" in fails("bench", "librispeech", "--data", "gone")


@pytest.fixture
def short_clip(clip):
    return clip.with_name("known_answer.flac")


def test_the_simulated_speed_adds_up_and_says_that_it_is_an_estimate(
    built, short_clip, xtensa_tools
):
    [speed] = records("bench", "speed", short_clip)
    assert speed["digests"] == [records("transcribe", short_clip)[0]["digest"]]
    assert speed["measured"] is False
    stages = speed["stages"].values()
    assert sum(stage["cycles"] for stage in stages) / 240e6 == pytest.approx(speed["rtf"])
    assert sum(stage["instructions"] for stage in stages) == pytest.approx(
        speed["instructions_per_audio_second"]
    )
    assert 0 < speed["rtf"] < speed["pessimistic_rtf"]
    assert min(speed["final_text_seconds"], speed["sram_bytes"], speed["psram_bytes"]) > 0

    [cramped] = records("bench", "speed", short_clip, "--internal-kib", 64)
    assert cramped["digests"] == speed["digests"]
    assert cramped["sram_bytes"] < speed["sram_bytes"]

    table = succeeds("bench", "speed", short_clip).stdout
    for shown in ("simulated estimate", f"{speed['rtf']:.3f}", "1.97", "feed forward"):
        assert shown in table


def test_without_a_compiler_the_speed_bench_says_what_to_install(built, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "clang" in fails("bench", "speed")


def test_the_virtual_board_claims_no_speed(built, short_clip):
    succeeds("flash", "virtual")
    [speed] = records("bench", "speed", short_clip, "--port", "virtual")
    assert (speed["measured"], speed["rtf"]) == (False, None)
    assert "not timed" in succeeds("bench", "speed", short_clip, "--port", "virtual").stdout


def test_the_host_is_timed_beside_the_float_model(built, short_clip):
    [speed] = records("bench", "speed", short_clip, "--host")
    assert min(speed["rtf"], speed["float_rtf"]) > 0
    assert speed["digests"] == [records("transcribe", short_clip)[0]["digest"]]
