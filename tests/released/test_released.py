"""What a release gave and stored holds in every later one. Add a folder; never change one."""

import functools
import json
import pickle
import shutil
from pathlib import Path

import checkpoint_files
import corrected_passes
import encoder_files
import pyarrow.parquet
import pytest
import recipe_files
import saved_models
import seeded_passes
import stored_files

import tf_bertprep as bp

RELEASE = Path(__file__).with_name("0.1.0")
DIGESTS = json.loads((RELEASE / "passes.json").read_text())


@pytest.fixture(scope="module")
def corpora(tmp_path_factory):
    return tmp_path_factory.mktemp("pinned")


@pytest.mark.parametrize("case", seeded_passes.CASES)
def test_seeded_pass_is_the_released_one(corpora, case):
    dataset = seeded_passes.dataset(bp.numpy.pretraining_dataset, corpora, case)
    assert seeded_passes.digest(dataset) == DIGESTS[case]


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, marks=[pytest.mark.exhaustive] if number % 11 else [])
        for number, case in enumerate(seeded_passes.CASES)
    ],
)
def test_seeded_pass_in_tf_data_is_the_released_one(corpora, case):
    dataset = seeded_passes.dataset(bp.pretraining_dataset, corpora, case)
    assert seeded_passes.digest(dataset) == DIGESTS[case]


@pytest.mark.parametrize("api", [bp.numpy, bp], ids=["numpy", "tf"])
def test_later_iterations_are_the_released_ones(api, corpora):
    assert seeded_passes.three_iterations(api.pretraining_dataset, corpora) == DIGESTS["iterations"]


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_models_give_the_same_results(tmp_path, version):
    shutil.unpack_archive(RELEASE.with_name(version) / "models.zip", tmp_path)
    saved_models.check(tmp_path)


def test_stores_states_and_added_tokens_give_the_same_results(tmp_path, monkeypatch):
    shutil.unpack_archive(RELEASE.with_name("0.2.0") / "recipes.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert recipe_files.results() == json.loads(Path("results.json").read_text())


@pytest.fixture
def checkpoints(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checkpoint_files.unpack(RELEASE.with_name("0.2.0") / "checkpoints.zip")
    return tmp_path


def test_what_was_made_of_a_hub_name_gives_the_same_results(checkpoints):
    assert checkpoint_files.results() == json.loads(Path("results.json").read_text())


def assert_kept_and_finished(prepare, finished):
    """The folder `finished` has a twin that was stopped on its way."""

    def contents(folder):
        files = [*Path(folder).glob("train-*"), *Path(folder).glob("*.npy")]
        return bp.Vocab.load(folder), {path.name: path.read_bytes() for path in files}

    unfinished = Path(f"{finished}-unfinished")
    expected, begun = contents(finished), times(unfinished, "train-0000-*")
    for folder in (finished, unfinished):
        prepare(folder)
        assert contents(folder) == expected
    assert times(unfinished, "train-0000-*") == begun


@pytest.mark.parametrize("job", checkpoint_files.JOBS)
def test_job_of_a_hub_name_is_kept_or_finished_as_the_release_would_have(checkpoints, job):
    with pytest.raises(ValueError, match="first_position=0" if job == "packed" else "the folder"):
        checkpoint_files.prepare(job, f"{job}-unfinished")
    positions = {"first_position": 0} if job == "packed" else {}
    assert_kept_and_finished(
        lambda folder: checkpoint_files.prepare(job, folder, vocab=folder, **positions), job
    )


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("sst2", {"rules": "google"}),
        ("sst2-own-rules", {"keep_special_tokens": True}),
        ("mpnet", {"rules": "google"}),
    ],
)
def test_state_of_a_hub_name_names_the_option_that_opens_it(checkpoints, name, option):
    source, _, options = checkpoint_files.STATES[name]
    with pytest.raises(ValueError, match="{}={!r}".format(*next(iter(option.items())))):
        checkpoint_files.resumed(checkpoint_files.dataset("a.txt", source, **options), name)
    vocab = bp.Vocab.load(source, **option)
    options = options | ({"first_position": 0} if name == "mpnet" else {})
    assert list(checkpoint_files.resumed(checkpoint_files.dataset("a.txt", vocab, **options), name))


@pytest.fixture
def encoders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    encoder_files.unpack(RELEASE.with_name("0.3.0") / "encoders.zip")


def test_later_formats_and_other_encoders_give_the_same_results(encoders):
    assert encoder_files.results() == json.loads(Path("results.json").read_text())


@pytest.mark.parametrize("model", encoder_files.MODELS)
def test_jobs_of_other_encoders_are_kept_or_finished_by_the_same_call(encoders, model):
    for job in encoder_files.JOBS:
        prepare = functools.partial(encoder_files.prepare, model, job)
        assert_kept_and_finished(prepare, f"{model}-{job}")


@pytest.fixture
def corrected(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corrected_passes.write()
    return json.loads((RELEASE.with_name("0.3.0") / "corrected.json").read_text())


def test_state_and_job_of_a_part_of_a_store_keep_their_part(corrected):
    stored, dataset = corrected["part_of_a_store"], corrected_passes.part_of_a_store()
    dataset.load_state_dict(stored["state"])
    dataset.load_state_dict(dataset.state_dict())
    assert seeded_passes.digest(dataset) == stored["rest"]

    described = {k: v for k, v in corrected["job"].items() if k not in ("totals", "shards")}
    Path("begun/.unfinished").mkdir(parents=True)
    Path("begun/.unfinished/job.json").write_text(json.dumps(described))
    assert corrected_passes.job("begun") == corrected["job"]
    assert corrected_passes.job("fresh")["shards"] != corrected["job"]["shards"]


def test_state_whose_examples_were_corrected_begins_its_group_again(corrected):
    dataset = corrected_passes.blocks_of_bpe()
    with pytest.warns(UserWarning, match="comes once more, and nothing is lost"):
        dataset.load_state_dict(corrected["blocks_of_bpe"]["state"])
    assert seeded_passes.digest(dataset) == seeded_passes.digest(corrected_passes.blocks_of_bpe())


@pytest.fixture
def stored(tmp_path):
    stored_files.unpack(RELEASE / "stored.zip", tmp_path)
    return tmp_path


def shards(folder):
    """Parquet's bytes name the version of its writer, so its rows are compared."""
    return {
        path.name: pyarrow.parquet.read_table(path)
        if path.suffix == ".parquet"
        else path.read_bytes()
        for path in folder.glob("train-*")
    }


def times(folder, pattern):
    return {path: path.stat().st_mtime_ns for path in folder.glob(pattern)}


@pytest.mark.parametrize("job", stored_files.JOBS)
def test_finished_folder_opens(stored, job):
    folder = stored / f"{job}-finished"
    assert bp.Vocab.load(folder) == bp.Vocab(stored_files.TOKENS)
    rows = sum(len(batch["input_mask"]) for batch in bp.numpy.load_shards(folder, layout="tf"))
    assert rows == json.loads((folder / "manifest.json").read_text())["totals"]["examples"]


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize("job", ["tfrecord", "parquet"])
def test_unfinished_folder_is_written_again_as_the_release_would_have(stored, job):
    folder = stored / f"{job}-unfinished"
    assert "written again whole" in stored_files.prepare(stored, job, folder.name).stderr
    assert shards(folder) == shards(stored / f"{job}-finished") != {}


def test_pickles_load(stored):
    vocab, tokens = (
        pickle.loads((stored / f"{name}.pickle").read_bytes()) for name in ("vocab", "tokens")
    )
    assert vocab == bp.Vocab(stored_files.TOKENS, **stored_files.CASED)
    assert bp.numpy.tokenize(vocab, "The crabs").to_list() == [[5, 8, 6]]
    assert (tokens.to_list(), tokens.ends.tolist()) == ([[7, 8, 6], []], [3, 8, 9])


def test_word_tokenizer_loads_and_is_written_alike(stored):
    text = (stored / "words.json").read_text()
    unpickled = pickle.loads((stored / "words.pickle").read_bytes())
    for tokenizer in (bp.words.tokenizer_from_json(text), unpickled):
        assert tokenizer.texts_to_sequences(["The crabs went home"]) == [[2, 3, 5, 1]]
        assert json.loads(tokenizer.to_json()) == json.loads(text)
