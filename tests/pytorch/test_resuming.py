"""A `Trainer` that resumes goes on from its place or is refused. It never replays."""

import json
import random

import corpora
import numpy as np
import pytest
import tiny_models
import torch
import transformers

import tf_bertprep as bp

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*pin_memory")

VOCAB = bp.Vocab(corpora.vocab().tokens[:600])
REFUSAL = "resuming would repeat text"


def texts(count):
    return np.array([f"w{i} w5 w6 w7" for i in range(10, 10 + count)])


def train(folder, data, checkpoint=None, **settings):
    """Returns the rows of each step as their first ids and masked places, and the last weights."""
    defaults = {"max_steps": 8, "save_steps": 1, "per_device_train_batch_size": 3}
    args = tiny_models.arguments(folder, **defaults | settings)
    model, steps = tiny_models.make("bert", VOCAB, num_hidden_layers=1), {}
    trainer = transformers.Trainer(model, args, **data(args))

    def record(_, __, batch):
        is_masked = batch["labels"] != -100
        firsts = batch["labels"].where(is_masked, batch["input_ids"])[:, 1].tolist()
        rows = zip(firsts, map(tuple, is_masked.tolist()), strict=True)
        steps.setdefault(trainer.state.global_step, []).extend(rows)

    model.register_forward_pre_hook(record, with_kwargs=True)
    trainer.train(checkpoint and str(folder / f"checkpoint-{checkpoint}"))
    return list(steps.values()), torch.nn.utils.parameters_to_vector(model.parameters())


def stream(corpus, **options):
    options = {"strategy": "lines", "max_seq_length": 6} | options
    return lambda args: bp.torch.trainer_inputs(corpus, VOCAB, args, **options)


def finite(corpus, **options):
    options = {"strategy": "lines", "max_seq_length": 6} | options
    return lambda _: {"train_dataset": bp.torch.PretrainingDataset(corpus, VOCAB, **options)}


def random_settings(rng):
    return {
        "per_device_train_batch_size": rng.choice([2, 3, 5]),
        "gradient_accumulation_steps": rng.choice([1, 1, 2]),
        "dataloader_num_workers": rng.choice([0, 0, 0, 2]),
    }


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.exhaustive) for n in range(4, 80))]
)
def test_run_that_is_resumed_twice_at_random_goes_on_or_is_refused(tmp_path, seed):
    rng, door = random.Random(seed), (stream, finite)[seed % 2]
    corpus, first = texts(rng.choice([7, 12, 200])), random_settings(rng)
    options = {"seed": rng.choice([1, None])} if door is finite else {}
    whole, weights = train(tmp_path, door(corpus, **options), **first)

    steps, settings, is_exact = whole, first, True
    for step in sorted(rng.sample(range(1, 8), 2)):
        earlier, settings = settings, rng.choice([settings, random_settings(rng)])
        length, ignores = rng.choice([6, 6, 6, 8]), rng.random() < 0.5
        try:
            data = door(corpus, max_seq_length=length, **options)
            rest, last = train(tmp_path, data, step, ignore_data_skip=ignores, **settings)
        except ValueError as error:
            has_workers = earlier["dataloader_num_workers"] or settings["dataloader_num_workers"]
            if REFUSAL in str(error) and (
                length != 6 or (settings != earlier and (door is finite or has_workers))
            ):
                return
            raise
        steps = steps[:step] + rest
        rows, expected = corpora.flat(steps), corpora.flat(whole)
        assert len(steps) == 8
        assert rows[: len(expected)] == expected[: len(rows)]
        # Workers that divide an endless corpus of one group take its passes in turn.
        is_one_pass = len(rows) <= len(corpus) and (
            door is finite or not first["dataloader_num_workers"]
        )
        assert len(dict(rows)) == len(rows) or not is_one_pass
        # Trainer restores dropout's generator at the right moment only if it is to skip.
        is_exact = is_exact and settings == first and not ignores
        if is_exact and door is stream:
            assert last.equal(weights)


def test_schedule_keeps_its_step_under_another_batch_size(tmp_path):
    data = stream(texts(200), mask_rate=lambda step: 1.0 if step == 5 else 0.25)
    whole, _ = train(tmp_path, data)
    rest, _ = train(tmp_path, data, 4, per_device_train_batch_size=7)
    assert [{sum(mask) for _, mask in rows} for rows in rest] == [{2}, {4}, {2}, {2}]
    assert [id_ for id_, _ in rest[0]] == [id_ for id_, _ in corpora.flat(whole[4:])[:7]]


@pytest.mark.parametrize(
    ("data", "settings", "difference"),
    [
        (stream(texts(20), max_seq_length=8), {}, "max_seq_length=6, not 8"),
        (stream(texts(21)), {}, "another corpus"),
        (stream(texts(20)), {"seed": 1}, "seed=42, not 1"),
        (finite(texts(20)), {}, "epochs=None, not 1"),
    ],
)
def test_refusal_names_what_has_changed(tmp_path, data, settings, difference):
    train(tmp_path, stream(texts(20)), max_steps=1)
    with pytest.raises(ValueError, match=f"{difference}.*{REFUSAL}"):
        train(tmp_path, data, 1, **settings)


@pytest.mark.parametrize("door", [stream, finite])
def test_checkpoint_of_an_earlier_release_goes_on_with_a_warning_or_is_refused(tmp_path, door):
    data = door(texts(12), seed=1)
    whole, _ = train(tmp_path, data)

    def resumed(step, **settings):
        path = tmp_path / f"checkpoint-{step}/trainer_state.json"
        state = json.loads(path.read_text())
        state["stateful_callbacks"].pop("tf_bertprep", None)
        path.write_text(json.dumps(state))
        return train(tmp_path, data, step, **settings)[0]

    with pytest.warns(UserWarning, match="does not hold the place"):
        assert resumed(2, ignore_data_skip=True) == whole[2:]
    with pytest.raises(ValueError, match="batch size of 3, not 4"):
        resumed(2, per_device_train_batch_size=4)
    if door is finite:
        with (
            pytest.warns(UserWarning, match="place"),
            pytest.raises(ValueError, match="first pass"),
        ):
            resumed(6)


def test_loader_that_accelerate_has_not_prepared_cannot_ignore_the_skip(tmp_path, monkeypatch):
    def own_loader(self):
        return torch.utils.data.DataLoader(self.train_dataset, 3, collate_fn=self.data_collator)

    monkeypatch.setattr(transformers.Trainer, "get_train_dataloader", own_loader)
    whole, _ = train(tmp_path, data := stream(texts(20)), max_steps=3)
    assert train(tmp_path, data, 1, max_steps=3)[0] == whole[1:]
    with pytest.raises(ValueError, match="from step 0"):
        train(tmp_path, data, 1, ignore_data_skip=True)


@pytest.mark.parametrize("workers", [0, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_seeded_collator_brings_no_old_masks_back(tmp_path, workers):
    def data(_):
        collator = bp.torch.MaskingCollator(VOCAB, seed=1)
        return {"train_dataset": [[2, *range(5, 90), 3]] * 6, "data_collator": collator}

    whole, _ = train(tmp_path, data, dataloader_num_workers=workers)
    assert len({rows[0] for rows in whole}) == 8
    assert train(tmp_path, data, 4, dataloader_num_workers=workers)[0] == whole[4:]
    rest, _ = train(tmp_path, data, 3, dataloader_num_workers=workers, ignore_data_skip=True)
    assert not {rows[0] for rows in rest} & {rows[0] for rows in whole[:3]}
