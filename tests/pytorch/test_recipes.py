"""Packed rows and the collator, beside transformers."""

import json
import runpy
from pathlib import Path

import click
import corpora
import numpy as np
import pytest
import tiny_models
import torch
import transformers
from click.testing import CliRunner
from corpora import CLS, SEP
from torch.utils.data import DataLoader

import tf_bertprep as bp

ROOT = Path(__file__).parents[2]
MODERN_RUN = runpy.run_path(str(ROOT / "examples/modern_run.py"))

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def documents_of(batch, keys):
    return [
        {key: batch[key][row][numbers == number] for key in keys}
        for row, numbers in enumerate(batch["document_ids"])
        for number in range(1, numbers.max() + 1)
    ]


def test_flat_batches_are_those_of_transformers_collator():
    texts = np.array(list(map(corpora.spelled, corpora.numbered([1, 3, 2] * 9))), object)
    packed, flat = (
        bp.torch.PretrainingDataset(
            texts,
            corpora.vocab(),
            model=tiny_models.make("bert", corpora.vocab()),
            strategy="packed",
            max_seq_length=32,
            batch_size=3,
            seed=0,
            layout=layout,
        )
        for layout in ("huggingface", "huggingface_flat")
    )
    collator = transformers.DataCollatorWithFlattening(return_flash_attn_kwargs=True)
    for batch, ours in zip(packed, flat, strict=True):
        documents = documents_of(batch, ["input_ids", "labels"])
        theirs = collator([{key: row.tolist() for key, row in each.items()} for each in documents])
        assert {key: type(value) for key, value in ours.items()} == {
            key: type(value) for key, value in theirs.items()
        }
        torch.testing.assert_close(ours, dict(theirs), atol=0, rtol=0)


@pytest.mark.parametrize("form", ["lists", "tensors", "dicts"])
def test_collator_pads_as_transformers_does(form):
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    examples = [
        tokenizer(text, return_special_tokens_mask=True) for text in ("Tea", "A b c d e f g h")
    ]
    if form != "dicts":
        examples = [
            (list if form == "lists" else torch.tensor)(each["input_ids"]) for each in examples
        ]
    theirs = transformers.DataCollatorForLanguageModeling(
        tokenizer, mlm_probability=0.0, pad_to_multiple_of=8
    )(examples)
    ours = bp.torch.MaskingCollator(bp.Vocab.load(), pad_to_multiple_of=8)(examples)
    is_chosen = ours["labels"] != -100
    assert is_chosen.sum(1).tolist() == [1, 2]
    ours["input_ids"][is_chosen], ours["labels"][is_chosen] = ours["labels"][is_chosen], -100
    torch.testing.assert_close({key: ours[key] for key in theirs}, dict(theirs))


def test_seeded_collator_repeats_a_run_with_new_masks_in_each_pass():
    def run():
        collator = bp.torch.MaskingCollator(corpora.vocab(), seed=1, span_lengths=[1, 1])
        loader = DataLoader(
            [[CLS, *range(i, 85 + i), SEP] for i in range(5, 9)], num_workers=2, collate_fn=collator
        )
        return [str((batch["labels"] > 0).tolist()) for _ in range(2) for batch in loader]

    masks = run()
    assert masks == run()
    assert len(set(masks)) == 8


def test_collator_honours_word_ids_and_the_special_tokens_mask():
    example = {"input_ids": [CLS, 5, 6, 7, 8, SEP], "special_tokens_mask": [1, 0, 0, 1, 1, 1]}
    example |= {"word_ids": [None, 0, 0, 1, 2, None], "next_sentence_label": 1}
    batch = bp.torch.MaskingCollator(corpora.vocab(), whole_word=True, mask_rate=1)([example])
    assert batch["labels"].tolist() == [[-100, 5, 6, -100, -100, -100]]
    assert batch["next_sentence_label"].tolist() == [1]
    assert not {"word_ids", "special_tokens_mask"} & set(batch)


def test_workers_do_not_change_a_stores_batches(tmp_path):
    path = corpora.write(tmp_path / "c.txt", corpora.numbered([8] * 40))
    bp.prepare(path, corpora.vocab(), tmp_path / "store", format="tokens")
    options = {"max_seq_length": 16, "batch_size": 4, "seed": 0, "start_step": 3}
    corpora.assert_same_batches(
        *(
            DataLoader(
                bp.torch.PretrainingDataset(tmp_path / "store", corpora.vocab(), **options),
                None,
                num_workers=n,
            )
            for n in (0, 2)
        )
    )


def test_modern_run_learns_and_resumes(tmp_path, monkeypatch):
    texts = (f"Tide {i % 9} {i // 9 % 9} {i // 81}.\nCrabs hide in sand.\n\n" for i in range(729))
    (tmp_path / "c.txt").write_text("".join(texts))
    bp.learn_vocab(tmp_path / "c.txt", 45).save(tmp_path / "vocab")

    def run(name):
        sizes = ["--steps=30", "--checkpoint-steps=10", "--length=32", "--width=16"]
        files = [tmp_path / "c.txt", "--vocab", tmp_path / "vocab", "-o", tmp_path / name]
        return (
            CliRunner()
            .invoke(MODERN_RUN["main"], [*map(str, files), *sizes], catch_exceptions=False)
            .stdout.splitlines()
        )

    whole = run("whole")
    first, _, last = (float(line.split()[-1]) for line in whole)
    assert last < 0.95 * first

    def interrupt(*_, **__):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(click, "echo", interrupt)
    run("stopped")
    assert run("stopped") == whole[1:]


def test_collator_takes_offsets_and_word_ids_that_became_nan():
    vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "un", "##watch", "##able"]
    nan = float("nan")
    examples = [
        {"input_ids": ids, "offset_mapping": [(0, 0)] * len(ids), "word_ids": torch.tensor(words)}
        for ids, words in [([2, 5, 6, 7, 3], [nan, 0, 0, 0, nan]), ([2, 5, 3], [nan, 0, nan])]
    ]
    batch = bp.torch.MaskingCollator(vocab, whole_word=True)(examples)
    assert set(batch) == {"input_ids", "attention_mask", "labels"}
    assert batch["labels"].tolist() == [[-100, 5, 6, 7, -100], [-100, 5, -100, -100, -100]]


@pytest.mark.filterwarnings("ignore:.*pin_memory")
@pytest.mark.parametrize("is_tiny", [True, pytest.param(False, marks=pytest.mark.exhaustive)])
def test_example_goes_on_with_modernberts_pre_training_and_resumes(tmp_path, is_tiny):
    name, corpus = "answerdotai/ModernBERT-base", tmp_path / "c.txt"
    lines = list(filter(None, (ROOT / "examples/sample.txt").read_text().splitlines()))
    corpus.write_text("".join(f"{i}. {line}\n\n" for i in range(20) for line in lines))
    if is_tiny:
        vocab, name = bp.Vocab.load(name), tmp_path / "tiny"
        tiny_models.make("modernbert", vocab).save_pretrained(name)
        vocab.save(name)
    main = runpy.run_path(str(ROOT / "examples/continue_in_trainer.py"))["main"]
    for steps in (1, 2):
        command = [corpus, "-o", tmp_path / "run", "--model", name, "--length=48", "--steps", steps]
        result = CliRunner().invoke(main, list(map(str, command)), catch_exceptions=False)
    assert 0 < float(result.stdout.split()[-1]) < 15  # Of a few sentences, so it says little.
    state = json.loads((tmp_path / "run/checkpoint-2/trainer_state.json").read_text())
    assert state["stateful_callbacks"]["tf_bertprep"]["rows"] == 4
    fill = transformers.pipeline("fill-mask", str(tmp_path / "run"))
    assert is_tiny or fill("The capital of France is [MASK].")[0]["token_str"] == " Paris"
