"""The NOTICE that goes with a build."""

from pathlib import Path

from oidocli.pipeline.folder import FIRMWARE, MODEL, NOTICE, Manifest, Origin

UNKNOWN_LICENCE = "not stated; the checkpoint's own terms apply"
_SELF_TEST_VOICES = {
    "en": "synthetic speech, in a Piper voice trained on public-domain audio",
    "es": "synthetic speech, made by eSpeak NG",
}


def _address(origin: Origin) -> str | None:
    return origin.url or (origin.repository and f"https://huggingface.co/{origin.repository}")


def write_notice(folder: Path, manifest: Manifest) -> None:
    origin = manifest.checkpoint
    parts: dict[str, dict[str, str | None]] = {
        f"{MODEL}: weights and vocabulary": {
            "Made from": origin.file,
            "SHA-256": origin.sha256,
            "By": origin.credit,
            "Published at": _address(origin),
            "Licence": origin.licence or UNKNOWN_LICENCE,
            "Terms": origin.terms,
            "Changes": "converted to integers and repacked",
        },
        f"{MODEL}: self-test clip": {
            "Made from": _SELF_TEST_VOICES.get(manifest.language or "", _SELF_TEST_VOICES["en"]),
            "Licence": "Apache-2.0, as part of oido",
        },
    }
    for name, learnt_from, added in (
        ("language model", "text", manifest.language_model),
        ("enhancer", "audio", manifest.enhancer),
    ):
        if added:
            unstated = f"not stated; the terms of its training {learnt_from} apply"
            parts[f"{MODEL}: {name}"] = {
                "Made from": added.file,
                "SHA-256": added.sha256,
                "By" if _address(added) else "Trained on": added.credit,
                "Published at": _address(added),
                "Licence": added.licence or unstated,
                "Terms": added.terms,
            }
    if (folder / FIRMWARE).is_dir():
        parts[f"{FIRMWARE}/"] = {
            "Made from": "oido's engine and application, and Espressif's ESP-IDF",
            "Licence": "Apache-2.0; ESP-IDF lists its third-party parts in docs/en/COPYRIGHT.rst",
        }
    lines = [f"Built by oido {manifest.oido_version} from the profile {manifest.profile}."]
    for part, facts in parts.items():
        lines += ["", part, *(f"  {name}: {fact}" for name, fact in facts.items() if fact)]
    (folder / NOTICE).write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
