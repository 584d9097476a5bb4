"""The splits and configs that a folder names, with the `datasets` library as the reference."""

import itertools
import json
import random
from pathlib import Path

import corpora
import datasets
import pytest
import yaml
from click.testing import CliRunner
from corpora import ids, tree

import tf_bertprep as bp
from tf_bertprep.cli import main

SPLITS = ["train", "validation", "test", "holdout", "unsupervised", "test_matched", "train_sft"]
STRAY_FILES = """extra{} sample/a{} train{} train/a{} test/a{} dev-0{} data/b{} _a{} .a{}
v1/train-00000-of-00001{} data/other-00000-of-00001{} data/train-00000-of-00007{} readmes{} Test{}
train_test{} notes.txt get.py train/test/a{} raw/train{}""".split()  # noqa: SIM905


def write_card(folder, *configs):
    folder.mkdir(exist_ok=True)
    (folder / "README.md").write_text(f"---\n{yaml.dump({'configs': list(configs)})}---\n# Tea\n")


def config_of(name, **splits):
    files = [{"split": split, "path": path} for split, path in splits.items()]
    return {"config_name": name, "data_files": files}


class RandomFolder:
    """Each method makes one of the layouts of `datasets`, and returns its configs' splits."""

    def __init__(self, folder, rng):
        self.path, self.rng, self._ids = folder, rng, itertools.count(5)
        self.suffix = rng.choice([".jsonl", ".parquet", ".csv", ".jsonl.gz"])
        self.splits = rng.sample(SPLITS, rng.randint(1, 4))
        self.usual_splits = rng.sample(SPLITS[:3], rng.randint(1, 3))

    def write(self, name):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        corpora.write(self.path / name, [[[next(self._ids)]] for _ in range(2)])

    def write_shards(self, folder):
        for split in self.splits:
            for index in range(count := self.rng.randint(1, 2)):
                self.write(f"{folder}/{split}-{index:05}-of-{count:05}{self.suffix}")

    def shards(self):
        self.write_shards("data")
        return {None: self.splits}

    def plain(self):
        for name in ("a", "more/b"):
            self.write(name + self.suffix)
        return {None: ["train"]}

    def named(self):
        form = self.rng.choice(["{}", "data/my_{}_1", "{}/a", "data/{}-set/b/a"])
        words = {"train": "training", "validation": "dev", "test": "eval"}
        for split in self.usual_splits:
            self.write(form.format(self.rng.choice([split, words[split]])) + self.suffix)
        return {None: self.usual_splits}

    def pushed(self):
        names = self.rng.sample(["default", "en", "20231101.fr"], self.rng.randint(1, 3))
        for name in names:
            self.write_shards(name)
        paths = ({split: f"{name}/{split}-*" for split in self.splits} for name in names)
        write_card(self.path, *(config_of(n, **p) for n, p in zip(names, paths, strict=True)))
        has_default = len(names) == 1 or "default" in names
        return dict.fromkeys([*names, *[None] * has_default], self.splits)

    def hand_written(self):
        files = {split: [f"f{i}{self.suffix}"] for i, split in enumerate(self.splits)}
        for name in [*itertools.chain(*files.values()), f"x/a{self.suffix}", f"y/b{self.suffix}"]:
            self.write(name)
        by_pattern = {"config_name": "x", "data_files": "./x/*", "default": True}
        write_card(
            self.path, config_of("f", **files), by_pattern, {"config_name": "y", "data_dir": "y"}
        )
        return {"f": self.splits, None: ["train"], "y": ["train"]}


def texts_as_ids(dataset):
    return sorted(int(text[1:]) for text in dataset["text"])


def our_ids(corpus, split, splits, **options):
    """Where no files are for validation, a hash takes some of the training documents for it."""
    is_hashed = split == "train" and not any("validation" in each for each in splits)
    return ids(corpus, split=split, **options, **({"validation_rate": 0} if is_hashed else {}))


def load(folder, config, tmp_path):
    return datasets.load_dataset(str(folder), config, cache_dir=str(tmp_path / "cache"))


LAYOUTS = ["shards", "plain", "named", "pushed", "hand_written"]
SEEDS = [*range(10), *(pytest.param(s, marks=pytest.mark.exhaustive) for s in range(10, 300))]


@pytest.mark.parametrize("seed", SEEDS)
def test_ordinary_folders_give_what_datasets_gives_and_so_do_its_copies(tmp_path, seed):
    folder = RandomFolder(tmp_path / "d", random.Random(seed))
    for config, splits in getattr(folder, LAYOUTS[seed % len(LAYOUTS)])().items():
        loaded = load(folder.path, config, tmp_path)
        assert set(loaded) == set(splits)
        expected = {split: texts_as_ids(loaded[split]) for split in splits}
        loaded.save_to_disk(saved := tmp_path / f"saved-{config}")
        cache = Path(loaded[splits[0]].cache_files[0]["filename"]).parent
        for each in (loaded, datasets.load_from_disk(saved)):
            each.map(lambda row: {"text": row["text"] + " w9"})  # It leaves files in their folders.
        for split in splits:
            in_a_shell = sorted(folder.path.iterdir())
            is_hashed = len(in_a_shell) == 1 and split == "validation"  # As any lone argument is.
            for corpus in [folder.path] if is_hashed else [folder.path, in_a_shell]:
                assert our_ids(corpus, split, splits, config=config) == expected[split]
            for corpus in (saved, sorted(saved.iterdir()), cache):
                assert our_ids(corpus, split, splits) == expected[split]


@pytest.mark.parametrize("seed", SEEDS)
def test_folders_with_stray_files_give_what_datasets_gives_or_are_refused(tmp_path, seed):
    folder = RandomFolder(tmp_path / "d", rng := random.Random(seed))
    configs = getattr(folder, LAYOUTS[seed % len(LAYOUTS)])()
    for name in rng.sample(STRAY_FILES, rng.randint(1, 2)):
        folder.write(name.format(folder.suffix))
    for config in configs:
        loaded = load(folder.path, config, tmp_path)
        for split, expected in loaded.items():
            try:
                found = our_ids(folder.path, split, list(loaded), config=config)
            except ValueError as refusal:
                found = str(refusal)
            assert found == texts_as_ids(expected) or "; " in found


@pytest.mark.parametrize(
    "names",
    [
        ["data/train-0.parquet", "data/validation-0.parquet", "data/test-0.parquet"],
        ["wiki.train.tokens", "wiki.valid.tokens", "wiki.test.tokens"],
        ["Train/a.txt", "dev/a.txt", "eval/a.txt"],
        ["trainset.jsonl", "devset.jsonl", "testset.jsonl"],
        ["trainData.jsonl", "wikiValid.jsonl", "testData.jsonl"],
        [f"{split}-00000-of-00001.jsonl" for split in ("train", "dev", "test")],
    ],
)
def test_files_that_are_named_for_splits_are_read_by_their_names(tmp_path, names):
    tree(tmp_path, names)
    in_full = [tmp_path / name for name in names]
    for corpus in (tmp_path, f"{tmp_path}/**/*", in_full, sorted(tmp_path.iterdir())):
        found = [ids(corpus, split=split) for split in ("train", "validation", "test", "all")]
        assert found == [[5], [6], [7], [5, 6, 7]]
        with pytest.raises(ValueError, match=r"named for splits.*split='train'"):
            ids(corpus)
    assert ids(in_full[2]) == [7]
    with pytest.raises(ValueError, match="its own validation files"):
        ids(tmp_path, split="train", validation_rate=0.1)
    tree(tmp_path, ["more" + in_full[0].suffix])
    with pytest.raises(ValueError, match=r"more\.\w+ for none"):
        ids(tmp_path, split="train")


def test_words_that_only_hold_a_splits_name_are_no_splits(tmp_path):
    tree(tmp_path, ["contest.txt", "Testament.txt", "devices.txt"])
    assert ids(tmp_path) == [5, 6, 7]


def test_card_is_read_in_any_usual_letter_case(tmp_path):
    tree(tmp_path, ["a.jsonl", "b.jsonl"])
    files = "[{split: train, path: a.jsonl}, {split: test, path: b.jsonl}]"
    card = f"---\nconfigs: [{{config_name: default, data_files: {files}}}]\n---\n"
    (tmp_path / "readme.md").write_text(card)
    assert [ids(tmp_path, split=split) for split in ("train", "test")] == [[5], [6]]


def test_without_validation_files_the_hash_divides_the_training_files(tmp_path, documents):
    path = corpora.write(tmp_path / "train.jsonl", documents[:40])
    corpora.write(tmp_path / "test.jsonl", documents[40:80])
    for split in ("train", "validation"):
        options = {"split": split, "validation_rate": 0.3}
        assert ids(tmp_path, **options) == ids(path, **options)


@pytest.mark.parametrize("split", [None, "train"])
@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["part-0.jsonl", "validation.jsonl"], r"part-0\.jsonl for none"),
        (["corpus.txt", "test/a.txt"], r"a\.txt for test"),
        (["a.txt", "held-out.txt"], "for holdout"),
        (["a-00000-of-00001.jsonl", "b-00000-of-00001.jsonl"], "split='a' or split='b'"),
        (["a_train.txt", "train_test.txt"], "both for training and as held out"),
    ],
)
def test_held_out_files_are_never_trained_on_however_the_call_names_them(
    tmp_path, names, message, split
):
    tree(tmp_path, names)
    for corpus in (tmp_path, tmp_path / "*", sorted(tmp_path.iterdir())):
        with pytest.raises(ValueError, match=message):
            ids(corpus, split=split)
    assert ids(tmp_path, split="all") == [5, 6]


def test_folder_of_one_held_out_split_is_read_only_by_that_name(tmp_path):
    tree(tmp_path, ["test/test-0.jsonl"])
    with pytest.raises(ValueError, match="split='test'"):
        ids(tmp_path)
    assert (
        ids(tmp_path, split="test") == ids(tmp_path / "test") == ids(tmp_path / "*/test-*") == [5]
    )


def test_one_split_in_two_folders_is_refused_unless_both_are_named(tmp_path):
    tree(tmp_path, ["raw/train-0.jsonl", "v1/train-0.jsonl"])
    with pytest.raises(ValueError, match=r"raw/train-0.* and .*v1/train-0.*a list of such"):
        ids(tmp_path)
    assert ids([tmp_path / "raw", tmp_path / "v1"]) == [5, 6]


def test_chance_words_and_lone_series_name_no_split(tmp_path):
    tree(tmp_path / "dev/books", ["a/Night Train.txt", "b/Training.txt", "Tea.txt"])
    tree(tmp_path / "dev/web", ["1/part-00000-of-00001.txt", "2/page-00000-of-00001.txt"])
    corpus = [tmp_path / "dev/books", tmp_path / "dev/web"]
    assert ids(corpus) == ids(corpus, split="train", validation_rate=0) == [5, 5, 6, 6, 7]
    with pytest.raises(ValueError, match="split='test' is unknown to a source that names no"):
        ids(corpus, split="test")


def test_card_tells_the_splits_to_a_glob_and_to_a_list(tmp_path):
    tree(tmp_path, ["a.jsonl", "b.jsonl", "sample/a.jsonl"])
    write_card(tmp_path, config_of("default", train="a.jsonl", test="b.jsonl"))
    for corpus in (tmp_path, tmp_path / "*.jsonl", sorted(tmp_path.glob("*.jsonl"))):
        assert [ids(corpus, split=split) for split in ("train", "test")] == [[5], [6]]
        with pytest.raises(ValueError, match="split='train' or split='test'"):
            ids(corpus)
    with pytest.raises(ValueError, match="not of one config"):
        ids(tmp_path / "**/*.jsonl", split="train")
    assert ids(tmp_path / "sample") == [7]


@pytest.mark.parametrize(
    ("configs", "options", "message"),
    [
        ([config_of(n, train=f"{n}.jsonl") for n in "ab"], {}, "no default config.*'a', 'b'"),
        ([config_of("a", train="a.jsonl")], {"config": "c"}, "no config 'c'.*'a'"),
        ([config_of("a", train=["a.jsonl", "lost.jsonl"])], {"split": "train"}, "lacks files"),
        ([config_of("a", train="*", test="b*")], {"split": "train"}, "both for train and held"),
        ([config_of("a", train="*") | {"skiprows": 1}], {}, "the setting 'skiprows'"),
        ([{"data_files": "a.jsonl"}], {}, "configs cannot be read.*config_name"),
        ([config_of("a", train="lost/*")], {}, "lacks files"),
        ([{"config_name": "a", "data_dir": "lost"}], {}, "none of the files that its card gives"),
        ([], {"config": "a"}, "config= is for dataset cards"),
    ],
)
def test_card_that_leaves_a_doubt_is_refused_with_the_remedy(tmp_path, configs, options, message):
    tree(tmp_path, ["a.jsonl", "b.jsonl"])
    write_card(tmp_path, *configs)
    with pytest.raises((ValueError, FileNotFoundError), match=message) as refusal:
        ids(tmp_path, **options)
    assert "for texts" not in str(refusal.value)


def test_every_door_takes_a_config_and_a_split(tmp_path):
    tree(folder := tmp_path / "d", ["a.jsonl", "b.jsonl", "c.jsonl"])
    write_card(folder, config_of("x", train="a*"), config_of("y", train="b*", holdout="c*"))
    choice = {"config": "y", "split": "holdout"}
    assert ids(folder, api=bp, **choice) == [7]
    assert ids([bp.Source(folder, config="y")], split="holdout") == [7]
    vocab = bp.learn_vocab(folder, 8, **choice)
    assert ("##7" in vocab or "w7" in vocab, "##6" in vocab) == (True, False)
    flags = ["stats", str(folder), "--config=y", "--split=holdout", "--json"]
    left_out = json.loads(CliRunner().invoke(main, flags).stdout)["left_out"]
    assert {Path(each["path"]).name for each in left_out} == {"README.md", "a.jsonl", "b.jsonl"}


def test_held_out_split_of_any_name_gives_the_same_batches_each_time(tmp_path, documents):
    for split in ("train", "holdout"):
        corpora.write(tmp_path / f"{split}-00000-of-00001.jsonl", documents[:20])
    dataset = corpora.dataset(tmp_path, split="holdout")
    corpora.assert_same_batches(list(dataset), list(dataset))


def test_cache_of_tensorflow_datasets_is_read_by_its_info(tmp_path):
    for id_, split in enumerate(["train", "unsupervised"], 5):
        records = corpora.as_tfrecords([corpora.example(text=[b"w%d" % id_])])
        (tmp_path / f"imdb_reviews-{split}.tfrecord-00000-of-00001").write_bytes(records)
    info = {"splits": [{"name": "train"}, {"name": "unsupervised"}]}
    (tmp_path / "dataset_info.json").write_text(json.dumps(info))
    tree(tmp_path, ["features.json", "label.labels.txt"])
    assert [ids(tmp_path, split=split) for split in ("train", "unsupervised")] == [[5], [6]]
