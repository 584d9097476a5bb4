"""Packed rows, beside each of their documents alone in a model that was never set up."""

import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import tiny_models
import torch
import transformers
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.data import DataLoader

import tf_bertprep as bp
from tf_bertprep.torch import documents

EXACT = ["bert", "distilbert", "xlm-roberta", "albert", "electra", "modernbert", "mpnet"]
REFUSED = ["deberta", "deberta-v2", "convbert", "longformer", "mobilebert"]
LENGTHS = [3, 2, 6, 17, 1, 11, 9, 4]


def packed(model, kind, lengths=LENGTHS, length=40, **options):
    random = np.random.default_rng(0)
    corpus = [random.integers(5, 99, size).tolist() for size in lengths]
    options = {"max_seq_length": length, "batch_size": 64, "seed": 0} | options
    vocab = tiny_models.ids_only(kind)
    return bp.torch.PretrainingDataset(corpus, vocab, model=model, strategy="packed", **options)


def loss_alone(model, batch):
    """The mean over all masked tokens, with a call for each document."""
    total = 0
    for row, numbers in enumerate(batch["document_ids"]):
        for number in range(1, numbers.max() + 1):
            ids, labels = (batch[key][row][numbers == number] for key in ("input_ids", "labels"))
            logits = model(input_ids=ids[None]).logits[0]
            total += torch.nn.functional.cross_entropy(logits, labels, reduction="sum")
    return total / (batch["labels"] != -100).sum()


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return torch.cat([x.grad.flatten().float() for x in model.parameters() if x.grad is not None])


def assert_trains_as_alone(model, plain, batch, loss, tolerance=1e-4):
    expected = loss_alone(plain, batch)
    assert loss.item() == pytest.approx(expected.item(), rel=tolerance)
    ours, theirs = gradients(model, loss), gradients(plain, expected)
    assert (ours - theirs).norm() < 4 * tolerance * theirs.norm()


def without_dropout(kind, **settings):
    model = tiny_models.make(kind, **settings)
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    return model, copy.deepcopy(model)


@pytest.mark.parametrize("kind", EXACT)
def test_loss_and_gradients_are_those_of_each_document_alone(kind):
    model, plain = without_dropout(kind)
    [batch] = packed(model, kind)
    assert {type(each) for each in batch.values()} == {torch.Tensor}
    assert batch["attention_mask"].sum() == sum(LENGTHS) + 2 * len(LENGTHS)
    assert_trains_as_alone(model, plain, batch, model(**batch).loss)
    with pytest.raises(AssertionError):
        assert_trains_as_alone(plain, plain, batch, plain(**batch).loss, 1e-3)

    if model.supports_gradient_checkpointing:
        model.activation_checkpointing_enable()
        assert_trains_as_alone(model, plain, batch, model(**batch).loss)
    with torch.autocast("cpu", torch.bfloat16):  # The proof runs again inside this step.
        loss = model(**batch).loss
    assert_trains_as_alone(model, plain, batch, loss, 0.03)
    assert_trains_as_alone(model, plain, batch, model.bfloat16()(**batch).loss, 0.03)


@pytest.mark.parametrize(
    ("kind", "length"),
    [
        ("modernbert", 40),
        *(
            pytest.param(kind, 40, marks=pytest.mark.exhaustive)
            for kind in EXACT
            if kind != "modernbert"
        ),
        pytest.param("modernbert", 600, marks=pytest.mark.exhaustive),
    ],
)
@pytest.mark.filterwarnings("ignore:The .grad attribute")  # From inside the compiler.
def test_compiled_model_trains_on_batches_of_other_documents(kind, length):
    torch.compiler.reset()
    model, plain = without_dropout(kind)
    compiled = torch.compile(model, backend="aot_eager")
    batches = list(packed(compiled, kind, LENGTHS * (length // 20), length, batch_size=1))
    assert len(batches) > 2
    for batch in batches:
        assert_trains_as_alone(model, plain, batch, compiled(**batch).loss)


@pytest.mark.parametrize("kind", REFUSED)
def test_model_that_mixes_documents_is_refused_by_name_and_left_as_it_was(kind):
    model = tiny_models.make(kind)
    attention = model.config._attn_implementation
    with pytest.raises(ValueError, match=f"^{type(model).__name__} cannot take.*doc_sentences"):
        packed(model, kind)
    assert (model.config._attn_implementation, model.training) == (attention, True)
    assert not model.base_model._forward_pre_hooks


def test_wrong_first_position_is_refused():
    with pytest.raises(ValueError, match=r"differ by .*first_position=0"):
        packed(tiny_models.make("roberta"), "roberta", first_position=0)


@pytest.mark.parametrize("kind", ["bert", "modernbert"])
def test_wide_rows_and_flat_batches_are_exact(kind):
    model, plain = without_dropout(kind, max_position_embeddings=600)
    lengths = [*LENGTHS, 300, 70, 100, 598]
    [batch] = packed(model, kind, lengths, 600)
    [flat] = packed(model, kind, lengths, 600, layout="huggingface_flat")
    for each in (batch, flat):
        assert_trains_as_alone(model, plain, batch, model(**each).loss)


def test_one_row_of_positions_serves_a_whole_batch_of_wide_rows():
    width = documents.MAX_MASKED_WIDTH + 8
    model, plain = without_dropout("modernbert", max_position_embeddings=width)
    packed(model, "modernbert", length=width)
    ids = torch.randint(5, 99, (2, width), generator=torch.Generator().manual_seed(0))
    inputs = {"input_ids": ids, "position_ids": torch.arange(width)[None]}
    torch.testing.assert_close(model(**inputs).logits, plain(**inputs).logits, atol=1e-4, rtol=1e-4)


def test_no_tensor_grows_as_the_square_of_a_row_of_short_documents():
    class Largest(TorchDispatchMode):
        size = 0

        def __torch_dispatch__(self, function, types, values=(), options=None):
            result = function(*values, **options or {})
            self.size = max(self.size, result.numel() if torch.is_tensor(result) else 0)
            return result

    model = tiny_models.make("modernbert", attention_dropout=0.1)
    [batch] = packed(model, "modernbert", LENGTHS * 110, 8192)
    with Largest() as largest:
        model(**batch).loss.backward()
    assert largest.size == batch["input_ids"].numel() * 99  # The logits.


def test_single_examples_need_only_the_keys_that_a_trainer_keeps():
    model, plain = without_dropout("bert")
    [batch] = DataLoader(packed(model, "bert", batch_size=None), 64)
    kept = {key: value for key, value in batch.items() if key != "document_ids"}
    assert_trains_as_alone(model, plain, batch, model(**kept).loss)


@pytest.mark.parametrize("kind", ["bert", "modernbert"])
def test_model_still_takes_ordinary_batches_and_its_copies_and_checkpoints_work(kind, tmp_path):
    model, plain = without_dropout(kind)
    [batch] = packed(model, kind)
    ids, mask = batch["input_ids"], torch.ones_like(batch["input_ids"])
    mask[0, :5] = mask[1, 30:] = 0
    model.save_pretrained(tmp_path)
    assert "tf_bertprep" not in (tmp_path / "config.json").read_text()
    loaded = transformers.AutoModelForMaskedLM.from_pretrained(tmp_path)
    for inputs in ({}, {"position_ids": mask.cumsum(1)}, {"position_ids": torch.arange(40)[None]}):
        expected = plain(ids, attention_mask=mask, **inputs).logits
        for each in (model, loaded):
            torch.testing.assert_close(each(ids, attention_mask=mask, **inputs).logits, expected)
    model.set_attn_implementation("eager")
    for each in (copy.deepcopy(model), pickle.loads(pickle.dumps(model)), model):
        assert_trains_as_alone(each, plain, batch, each(**batch).loss)


@pytest.mark.filterwarnings("ignore:.*pin_memory")
def test_trainer_trains_a_model_from_model_init_with_the_documents_apart(tmp_path):
    model, plain = without_dropout("modernbert")
    args = tiny_models.arguments(tmp_path, max_steps=1, learning_rate=0, save_strategy="no")
    dataset = packed(model, "modernbert", batch_size=None)
    [batch] = packed(model, "modernbert")
    trainer = transformers.Trainer(
        None, args, None, dataset, model_init=lambda: copy.deepcopy(plain)
    )
    assert trainer.train().training_loss == pytest.approx(loss_alone(plain, batch).item(), rel=1e-4)


def stand_in_for_the_kernel(monkeypatch, slip=0):
    """What PyTorch's docs say of `varlen_attn`, on the CPU. Returns a list of its calls."""
    calls = []

    def kernel(query, key, value, splits, key_splits, longest, _, *, scale, window_size):
        assert (splits.dtype, query.dtype) == (torch.int32, torch.bfloat16)
        assert longest == splits.diff().max()
        calls.append(window_size)
        places = torch.arange(len(query))
        numbers, gaps = torch.bucketize(places, key_splits, right=True), places[:, None] - places
        mask = numbers[:, None] == numbers
        if window_size != (-1, -1):
            mask &= (gaps <= window_size[0] + slip) & (-gaps <= window_size[1])
        heads = (each.transpose(0, 1) for each in (query, key, value))
        attend = torch.nn.functional.scaled_dot_product_attention
        return attend(*heads, mask, scale=scale).transpose(0, 1)

    monkeypatch.setattr("torch.nn.attention.varlen.varlen_attn", kernel)
    return calls


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    monkeypatch.setattr(documents, "may_fuse", lambda x: documents.compute_dtype(x).itemsize == 2)


def test_fused_kernel_serves_half_precision_without_dropout(monkeypatch, as_on_a_gpu):
    calls, (model, plain) = stand_in_for_the_kernel(monkeypatch), without_dropout("modernbert")
    [batch] = packed(model, "modernbert")
    assert not calls
    with torch.autocast("cpu", torch.bfloat16):
        model(**batch)
        calls.clear()
        loss = model(**batch).loss
    assert calls == [(-1, -1), (4, 4)]
    assert_trains_as_alone(model, plain, batch, loss, 0.03)

    with_dropout = tiny_models.make("bert").bfloat16()
    [batch] = packed(with_dropout, "bert")
    calls.clear()
    with_dropout(**batch)
    assert not calls


@pytest.mark.parametrize("fault", ["differ by", "fails with"])
def test_fused_kernel_that_is_wrong_or_missing_is_not_used(monkeypatch, as_on_a_gpu, fault):
    calls = stand_in_for_the_kernel(monkeypatch, slip=1) if fault == "differ by" else []
    model, plain = without_dropout("modernbert")
    [batch] = packed(model, "modernbert")
    model.bfloat16()
    with pytest.warns(UserWarning, match=f"varlen_attn .*{fault}"), torch.inference_mode():
        model(**batch)
    calls.clear()
    assert_trains_as_alone(model, plain, batch, model(**batch).loss, 0.03)
    assert not calls


def test_rows_that_do_not_suit_the_model_are_refused():
    roberta = tiny_models.make("roberta", max_position_embeddings=514)
    for layout in ("huggingface", "huggingface_flat"):
        with pytest.raises(ValueError, match="needs model="):
            packed(None, "roberta", layout=layout)
    assert "document_ids" in next(iter(packed(None, "roberta", layout="tf")))
    with pytest.raises(TypeError, match="Linear holds 0 models"):
        packed(torch.nn.Linear(1, 1), "roberta")
    with pytest.raises(ValueError, match="513 is more than the 512 positions of RobertaForMasked"):
        packed(roberta, "roberta", length=513)
    with pytest.raises(ValueError, match=r"resize_token_embeddings\(30522\)"):
        bp.torch.PretrainingDataset([[5]], bp.Vocab.load(), model=roberta)


def test_vocabulary_of_another_checkpoint_is_refused_though_it_is_smaller():
    name = "answerdotai/ModernBERT-base"
    sizes = {"hidden_size": 24, "intermediate_size": 4}
    model = transformers.AutoModel.from_config(
        transformers.AutoConfig.from_pretrained(name, **sizes)
    )
    with pytest.raises(ValueError, match=r"pads with the id 50283.*pad_token_id=1\."):
        bp.torch.PretrainingDataset(np.array(["Tea"]), "FacebookAI/roberta-base", model=model)
    bp.torch.PretrainingDataset(np.array(["Tea"]), name, model=model)


def test_smaller_vocabulary_with_the_same_special_ids_is_refused():
    sizes = {"hidden_size": 12, "intermediate_size": 4, "num_hidden_layers": 1}
    config = transformers.AutoConfig.from_pretrained("google-bert/bert-base-uncased", **sizes)
    model, cased = transformers.AutoModel.from_config(config), "google-bert/bert-base-cased"
    with pytest.raises(ValueError, match=r"30522 tokens.*resize_token_embeddings\(28996\)"):
        bp.torch.PretrainingDataset(np.array(["Tea"]), cased, model=model)
    model.resize_token_embeddings(28996)
    bp.torch.PretrainingDataset(np.array(["Tea"]), cased, model=model)


@pytest.mark.parametrize(
    ("kind", "strategy"), [("albert", "sentence_order"), ("bert", "next_sentence")]
)
def test_label_of_a_pair_has_the_name_that_the_model_takes(kind, strategy, tmp_path):
    texts, vocab = (
        np.array([f"Tide {i}. Crabs hid. Tea is hot." for i in range(9)]),
        bp.Vocab.load(),
    )
    model = tiny_models.make(kind, vocab, transformers.AutoModelForPreTraining)
    options = {"strategy": strategy, "max_seq_length": 12}
    batch = next(
        iter(bp.torch.PretrainingDataset(texts, vocab, model=model, batch_size=2, **options))
    )
    assert model(**batch).loss > 0
    args = tiny_models.arguments(tmp_path, max_steps=1, save_strategy="no")
    data = bp.torch.trainer_inputs(texts, vocab, args, model=model, **options)
    assert transformers.Trainer(model, args, **data).train().training_loss > 0
    with pytest.raises(ValueError, match=f"no loss without .*strategy='{strategy}'"):
        bp.torch.PretrainingDataset(texts, vocab, model=model)
    with pytest.warns(UserWarning, match="no head for the label"):
        bp.torch.PretrainingDataset(texts, vocab, model=tiny_models.make(kind, vocab), **options)


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    "name",
    ["answerdotai/ModernBERT-base", "FacebookAI/roberta-base", "google-bert/bert-base-uncased"],
)
def test_pretrained_model_has_the_loss_of_each_document_alone(name):
    text = (Path(__file__).parents[2] / "examples/sample.txt").read_text()
    texts = np.array(text.strip().split("\n\n") * 6, object)
    model, plain = (transformers.AutoModelForMaskedLM.from_pretrained(name) for _ in range(2))
    options = {"strategy": "packed", "max_seq_length": 512, "batch_size": 2, "seed": 0}
    batch = next(iter(bp.torch.PretrainingDataset(texts, name, model=model, **options)))
    assert batch["document_ids"].max(1).values.min() > 1
    with torch.no_grad():
        loss, alone = model(**batch).loss.item(), loss_alone(plain, batch).item()
        with torch.autocast("cpu", torch.bfloat16):
            halved = model(**batch).loss.item()
        print(name, f"packed {loss:.5f}, alone {alone:.5f}, in bfloat16 {halved:.5f}")
    assert loss == pytest.approx(alone, rel=1e-4)
    assert halved == pytest.approx(alone, rel=0.05)
