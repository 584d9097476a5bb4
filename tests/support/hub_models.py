"""Fine-tuned models on the hub, and texts on which tokenizers and trimmers are likely to differ."""

import random

import strategies

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MPNET = "sentence-transformers/all-mpnet-base-v2"
ROBERTA, MODERN_BERT = "FacebookAI/roberta-base", "answerdotai/ModernBERT-base"
XLM_R, ALBERT = "FacebookAI/xlm-roberta-base", "albert/albert-base-v2"
BPE_AND_UNIGRAM = [ROBERTA, MODERN_BERT, XLM_R, ALBERT]
# With the length that each one's own tool cuts at.
LENGTHS = {
    SST2: 512,
    "cross-encoder/ms-marco-MiniLM-L6-v2": 512,
    "dslim/bert-base-NER": 512,
    "sentence-transformers/all-MiniLM-L6-v2": 256,
    MPNET: 384,
}
BULLETS = "\uf0b7Great battery \uf0b7Excellent screen \uf0b7Wonderful support"
_PARTS = [*strategies.AWKWARD, BULLETS, "[SEP]", "<mask>", "a" * 101, "ΟΔΟΣ", *["the tide"] * 40]


def texts(seed, count=60):
    rng = random.Random(seed)
    sizes = (rng.choice([0, 3, 40, 200, 201, 600]) for _ in range(count))
    return [" ".join(rng.choices(_PARTS, k=size)) for size in sizes]
