"""Whole runs under transformers' Trainer."""

import itertools
import json
import math
import os
import subprocess
import sys

import corpora
import numpy as np
import pytest
import tiny_models
import trainer_inputs_run as run
import transformers

import tf_bertprep as bp

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*pin_memory")


def test_two_ranks_with_workers_follow_the_schedule_and_resume_after_the_first_pass(tmp_path):
    texts = (f"Tide {i} went out. Unwatchable crabs hid." for i in range(70))
    (tmp_path / "c.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [sys.executable, *launcher, "--nproc-per-node=2", run.__file__, tmp_path]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run(command, env=environment, check=True, timeout=600)

    options = run.OPTIONS | {"split": "train", "batch_size": 8, "seed": 42, "layout": "huggingface"}
    assert bp.count_batches(tmp_path / "c.jsonl", bp.Vocab.load(), **options) < run.SAVED_STEP
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2)]
    for kind, name in run.MODELS.items():
        runs = [each[kind] for each in ranks]
        for whole, resumed in runs:
            assert resumed["seen"] == whole["seen"][run.SAVED_STEP * run.ACCUMULATED :] != []
            assert math.isfinite(whole["eval_loss"])
            is_high = [masked > 0.3 * tokens for _, masked, tokens in whole["seen"]]
            assert is_high == [True] * 3 * run.ACCUMULATED + [False] * 9 * run.ACCUMULATED
        seen = [batch for whole, _ in runs for batch in whole["seen"]]
        assert runs[0][0]["tokens"] == sum(tokens for *_, tokens in seen)
        in_turn = zip(*(whole["seen"] for whole, _ in runs), strict=True)
        rows = [row for turn in in_turn for rows, *_ in turn for row in rows]
        vocab = bp.Vocab.load(name)
        model = run.tiny_model(kind, vocab)
        stream = bp.torch.PretrainingDataset(
            tmp_path / "c.jsonl", vocab, model=model, epochs=None, **options
        )
        alone = [
            np.hstack([x["input_ids"], x["labels"]]) for x in itertools.islice(stream, run.STEPS)
        ]
        assert rows == np.vstack(alone).tolist()


def test_what_the_arguments_decide_is_refused(tmp_path):
    def inputs(steps, **options):
        args = transformers.TrainingArguments(tmp_path, max_steps=steps, report_to=[])
        return bp.torch.trainer_inputs(np.array(["w5"]), corpora.vocab(), args, **options)

    assert set(inputs(1)) == {"train_dataset", "data_collator"}
    with pytest.raises(ValueError, match="max_steps"):
        inputs(-1)
    for option in ({"shard": (0, 2)}, {"batch_size": 2}, {"epochs": 1}):
        with pytest.raises(TypeError, match=next(iter(option))):
            inputs(1, **option)


def test_collator_gets_word_ids_from_a_trainer_that_keeps_its_columns(tmp_path):
    args = transformers.TrainingArguments(tmp_path, remove_unused_columns=False, report_to=[])
    examples = [{"input_ids": [2, 5, 6, 7, 8, 3], "word_ids": [None, 0, 0, 1, 1, None]}] * 8
    collator = bp.torch.MaskingCollator(corpora.vocab(), whole_word=True)
    model = run.tiny_model("bert", corpora.vocab())
    [batch] = transformers.Trainer(model, args, collator, examples).get_train_dataloader()
    assert (batch["labels"] >= 0).sum(1).tolist() == [2] * 8


def test_seeded_collator_gives_a_batch_the_same_masks_after_a_resume():
    batches = [[[2, *range(i, i + 50), 3]] for i in range(5, 9)]
    whole, resumed = (bp.torch.MaskingCollator(corpora.vocab(), seed=1) for _ in range(2))
    expected = [whole(batch)["labels"].tolist() for batch in batches]
    assert [resumed(batch)["labels"].tolist() for batch in batches[2:]] == expected[2:]


@pytest.mark.parametrize("name", ["google-bert/bert-base-cased", "FacebookAI/roberta-base"])
@pytest.mark.parametrize("door", ["trainer_inputs", "MaskingCollator"])
def test_checkpoint_has_the_models_tokenizer(tmp_path, name, door):
    vocab, text = bp.Vocab.load(name), "The Tide went out, unwatched."
    model, args = run.tiny_model("bert", vocab), tiny_models.arguments(tmp_path, max_steps=1)
    if door == "trainer_inputs":
        data = bp.torch.trainer_inputs(np.array([text]), vocab, args, max_seq_length=8)
    else:
        data = {"train_dataset": [[9, 8, 7]], "data_collator": bp.torch.MaskingCollator(vocab)}
    transformers.Trainer(model, args, **data).train()
    saved, own = map(transformers.AutoTokenizer.from_pretrained, [tmp_path / "checkpoint-1", name])
    assert saved(text, text).data == own(text, text).data
    assert (saved.mask_token_id, saved.model_max_length) == (own.mask_token_id, 512)


def test_mixture_has_a_validation_set_for_each_source(tmp_path):
    sources, documents = {}, corpora.numbered([1] * 60)
    for i, path in enumerate(["wiki.txt", "old/books.txt", "new/books.txt"]):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        sources[corpora.write(tmp_path / path, documents[i::3])] = i
    vocab, args = (
        bp.Vocab(corpora.vocab().tokens[:400]),
        tiny_models.arguments(tmp_path, max_steps=1),
    )
    options = {"strategy": "lines", "max_seq_length": 8, "validation_rate": 0.5}
    data = bp.torch.trainer_inputs(sources, vocab, args, **options)
    trainer = transformers.Trainer(run.tiny_model("bert", vocab), args, **data)
    losses = trainer.evaluate()
    for name, path in zip(["wiki", "books.2", "books.3"], sources, strict=True):
        alone = bp.torch.trainer_inputs(path, vocab, args, **options)["eval_dataset"]
        assert losses[f"eval_{name}_loss"] == trainer.evaluate(alone)["eval_loss"]
