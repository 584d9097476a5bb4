"""Untrained models of any architecture, small enough to train in a test."""

import torch
import transformers

import tf_bertprep as bp

torch.set_num_threads(1)

_SIZES = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
_OWN_SIZES = {
    "distilbert": {"hidden_dim": 8},
    "albert": {"embedding_size": 8},
    "mobilebert": {"embedding_size": 8, "intra_bottleneck_size": 8, "true_hidden_size": 8},
    "longformer": {"attention_window": 4},
    "modernbert": {"local_attention": 8, "global_attn_every_n_layers": 2, "cls_token_id": 0},
}
_COUNT_FROM_PADDING = ("roberta", "xlm-roberta", "longformer", "mpnet")


def ids_only(kind):
    roles = (
        {"cls_id": 0, "pad_id": 1} if kind in _COUNT_FROM_PADDING else {"cls_id": 1, "pad_id": 0}
    )
    return bp.Vocab.of_ids(99, sep_id=2, mask_id=3, **roles)


def make(kind, vocab=None, head=transformers.AutoModelForMaskedLM, **settings):
    """Its weights are large, so that what a token attends to shows in its states."""
    vocab = vocab or ids_only(kind)
    ids = {"pad_token_id": vocab.pad_id, "bos_token_id": 0, "eos_token_id": 2, "sep_token_id": 2}
    sizes = _SIZES | {"intermediate_size": 8} | _OWN_SIZES.get(kind, {})
    settings = sizes | ids | {"initializer_range": 0.3} | settings
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(vocab), **settings)
    torch.manual_seed(0)
    return head.from_config(config)


def arguments(folder, **settings):
    quiet = {"report_to": [], "disable_tqdm": True, "logging_strategy": "no", "use_cpu": True}
    return transformers.TrainingArguments(folder, **quiet | settings)
