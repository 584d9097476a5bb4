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
import torch
import trainer_inputs_run as run
import transformers
from torch.utils.data import DataLoader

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
        stream = bp.numpy.pretraining_dataset(tmp_path / "c.jsonl", name, epochs=None, **options)
        alone = [
            np.hstack([x["input_ids"], x["labels"]]) for x in itertools.islice(stream, run.STEPS)
        ]
        assert rows == np.vstack(alone).tolist()


@torch.inference_mode()
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("attention", ["eager", "sdpa"])
@pytest.mark.parametrize("kind", ["bert", "roberta"])
def test_each_packed_document_gets_the_logits_that_it_gets_alone(kind, attention, dtype):
    roles = {"cls_id": 0, "pad_id": 1} if kind == "roberta" else {"cls_id": 1, "pad_id": 0}
    vocab, documents = (
        bp.Vocab.of_ids(99, sep_id=2, mask_id=3, **roles),
        [[5, 6, 7], [8, 9], [10] * 6],
    )
    sizes = {
        "hidden_size": 16,
        "intermediate_size": 8,
        "num_attention_heads": 2,
        "initializer_range": 0.5,
    }
    config = transformers.AutoConfig.for_model(kind, vocab_size=99, num_hidden_layers=1, **sizes)
    torch.manual_seed(0)
    model = transformers.AutoModelForMaskedLM.from_config(
        config, attn_implementation=attention, dtype=dtype
    ).eval()
    dataset = bp.torch.PretrainingDataset(documents, vocab, strategy="packed", max_seq_length=20)
    [batch] = DataLoader(dataset, 4, num_workers=1)  # As a stock Trainer has it.
    numbers = batch.pop("document_ids")[0]
    assert batch["attention_mask"].sum() == 17
    logits, tolerance = model(**batch).logits[0], 1e-4 if dtype == torch.float32 else 0.15
    assert type(logits) is torch.Tensor
    mixed = model(**batch | {"attention_mask": (numbers > 0)[None]}).logits[0]
    for number in (1, 2, 3):
        alone = model(batch["input_ids"][:, numbers == number]).logits[0]
        torch.testing.assert_close(logits[numbers == number], alone, atol=tolerance, rtol=0)
        assert (mixed[numbers == number] - alone).abs().max() > 0.5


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
