"""Reads texts as JSON, and prints what transformers answers. It needs PyTorch."""

import json
import sys

import torch
import transformers

READER = "distilbert/distilbert-base-cased-distilled-squad"


def classifier(texts):
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    found = transformers.pipeline("text-classification", name)(texts, truncation=True, top_k=None)
    return [next(x["score"] for x in each if x["label"] == "POSITIVE") for each in found]


def tagger(texts):
    tag = transformers.pipeline(
        "token-classification", "dslim/bert-base-NER", aggregation_strategy="first", stride=128
    )
    return [[[x["start"], x["end"], x["entity_group"]] for x in each] for each in tag(texts)]


def reader(pairs):
    """Tries every span of every window, as transformers 5 has no pipeline for it."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(READER)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(READER)

    def spans(window):
        with torch.no_grad():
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
    answer = {each.__name__: each for each in (classifier, tagger, reader)}[sys.argv[1]]
    print(json.dumps(answer(json.load(sys.stdin))))
