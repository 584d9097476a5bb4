"""Reads texts as JSON, and prints what transformers answers. It needs PyTorch."""

import json
import sys

import torch
import transformers
from hub_models import LENGTHS


def classifier(name, texts):
    """Returns the probability of each label, in the order of their numbers."""
    classify = transformers.pipeline("text-classification", name)
    numbers, found = classify.model.config.label2id, classify(texts, truncation=True, top_k=None)
    return [[x["score"] for x in sorted(each, key=lambda x: numbers[x["label"]])] for each in found]


def embedder(name, texts):
    """Returns the mean of each text's tokens, as a unit vector."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name)
    rows = (
        tokenizer(text, truncation=True, max_length=LENGTHS.get(name), return_tensors="pt")
        for text in texts
    )
    means = torch.cat([model(**row).last_hidden_state.mean(1) for row in rows])
    return torch.nn.functional.normalize(means).tolist()


def reranker(name, pairs):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(name)
    rows = (tokenizer(*pair, truncation=True, return_tensors="pt") for pair in pairs)
    return [model(**row).logits.item() for row in rows]


def tagger(name, texts):
    tag = transformers.pipeline(
        "token-classification", name, aggregation_strategy="first", stride=128
    )
    return [[[x["start"], x["end"], x["entity_group"]] for x in each] for each in tag(texts)]


def reader(name, pairs):
    """Tries every span of every window, as transformers 5 has no pipeline for it."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(name)

    def spans(window):
        outputs = model(torch.tensor([window.ids]))
        places = [0, *(i for i, text in enumerate(window.sequence_ids) if text == 1)]
        starts, ends = (outputs[side][0, places].softmax(0).tolist() for side in range(2))
        for i in range(1, len(places)):
            for j in range(i, min(i + 30, len(places))):
                offsets = window.offsets[places[i]][0], window.offsets[places[j]][1]
                yield starts[i] * ends[j], *offsets

    options = {"truncation": "only_second", "stride": 128, "return_overflowing_tokens": True}
    rows = (tokenizer(*pair, **options).encodings for pair in pairs)
    return [max(span for window in windows for span in spans(window)) for windows in rows]


if __name__ == "__main__":
    torch.set_num_threads(1)
    answers = {each.__name__: each for each in (classifier, embedder, reranker, tagger, reader)}
    torch.set_grad_enabled(False)
    print(json.dumps(answers[sys.argv[1]](sys.argv[2], json.load(sys.stdin))))
