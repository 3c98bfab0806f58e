import dataclasses

import numpy as np
import pytest
from sentencepiece import sentencepiece_model_pb2
from support.float_search import FloatLanguage

from oidocli.errors import OidoError
from oidocli.language import BUNDLED
from oidocli.language.model import LanguageModel, hash_vocabulary
from oidocli.model.checkpoint import load_checkpoint
from oidocli.train.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def english():
    return LanguageModel.load(BUNDLED["english"])


def test_a_step_is_pytorchs(english):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    cell = torch.nn.GRUCell(english.embedding.shape[1], english.hidden)
    layers = {"ih": english.input, "hh": english.recurrent}
    cell.load_state_dict(
        {f"{k}_{n}": torch.tensor(v) for n, layer in layers.items() for k, v in vars(layer).items()}
    )
    state = np.random.default_rng(0).uniform(-1, 1, (3, english.hidden)).astype(np.float32)
    pieces = np.array([0, 7, 1023])
    expected = cell(torch.tensor(english.embedding[pieces]), torch.tensor(state)).detach()
    np.testing.assert_allclose(english.step(state, pieces)[0], expected, atol=1e-4)


def test_it_is_bound_to_the_pieces_alone(english, checkpoint, shared, tmp_path):
    pieces = load_checkpoint(checkpoint).pieces
    assert english.vocabulary == hash_vocabulary(pieces)

    tokenizer = sentencepiece_model_pb2.ModelProto()
    tokenizer.ParseFromString((shared / "data/text/nvidia-1024.model").read_bytes())
    tokenizer.trainer_spec.model_prefix = "another"
    for piece in tokenizer.pieces:
        piece.score *= 2
    (other := tmp_path / "other.model").write_bytes(tokenizer.SerializeToString())
    assert english.vocabulary == hash_vocabulary(Vocabulary.read(other).pieces)

    assert english.vocabulary != hash_vocabulary((pieces[1], pieces[0], *pieces[2:]))
    assert hash_vocabulary(["a", "bc"]) != hash_vocabulary(["ab", "c"])


def test_the_shipped_model_knows_english(english, checkpoint):
    pairs = ["they went to their house", "they went to there house"]
    pairs += ["he could not hear a word", "he could not here a word"]
    scores = list(map(FloatLanguage(english).sentence, Vocabulary.read(checkpoint).encode(pairs)))
    assert scores[0] > scores[1] + 3 and scores[2] > scores[3] + 3
    assert english.lexicon.has_pair("their", "house")
    assert not english.lexicon.has_pair("there", "house")


def test_saving_again_loses_nothing(english, tmp_path):
    english.save(tmp_path / "copy.npz")
    copy = LanguageModel.load(tmp_path / "copy.npz")
    np.testing.assert_allclose(copy.recurrent.weight, english.recurrent.weight, rtol=1e-6)
    assert np.array_equal(copy.output.bias, english.output.bias)
    assert np.array_equal(copy.lexicon.filter, english.lexicon.filter)
    assert copy.lexicon.unlisted == english.lexicon.unlisted

    dataclasses.replace(english, lexicon=None).save(tmp_path / "bare.npz")
    assert LanguageModel.load(tmp_path / "bare.npz").lexicon is None


def test_damaged_files_are_refused(english, tmp_path):
    path, whole = tmp_path / "model.npz", BUNDLED["english"].read_bytes()
    places = [*range(65, 130, 3), *range(500, 90_000, 9001)]
    flipped = [whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :] for at in places]
    for data in (b"", b"some text", whole[:-100], *flipped):
        path.write_bytes(data)
        with pytest.raises(OidoError, match="oido train lm"):
            LanguageModel.load(path)
    dataclasses.replace(english, embedding=english.embedding[:5]).save(path)
    with pytest.raises(OidoError, match="damaged"):
        LanguageModel.load(path)
