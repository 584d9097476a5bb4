"""A default prompt gives the rows that sentence-transformers gives its model."""

import sentence_transformers

import tf_bertprep as bp


def test_rows_are_those_that_encode_gives_the_model(tmp_path):
    model = sentence_transformers.SentenceTransformer(
        "sentence-transformers/all-MiniLM-L6-v2",
        prompts={"query": "query: "},
        default_prompt_name="query",
    )
    model.save(str(tmp_path), create_model_card=False)
    texts = ["The tide went out. " * 99, "Tea?"]
    expected = [each["input_ids"].tolist() for each in model.encode(texts, output_value=None)]
    rows = bp.numpy.bert_preprocess(tmp_path, texts, padding="longest")
    assert rows["input_word_ids"].tolist() == expected
