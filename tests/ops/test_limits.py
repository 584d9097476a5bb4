"""Memory under hostile input. Each test has a process of its own, and none is timed."""

import textwrap

import google_bert
import pytest
from processes import run_after_tensorflow, run_python

import tf_bertprep as bp

# Past this much more memory, or processor time, the process fails.
CAPPED = """
import resource, sys
import tf_bertprep as bp
from tf_bertprep.cli import main

def megabytes(field):
    return int(open("/proc/self/status").read().partition(field + ":")[2].split()[0]) / 1000

def cap(more_megabytes):
    resource.setrlimit(resource.RLIMIT_AS, (int((megabytes("VmSize") + more_megabytes) * 1e6), -1))
    resource.setrlimit(resource.RLIMIT_CPU, (120, 120))

TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "##a", "!"]
"""


def run_capped(code, *arguments):
    return run_python(CAPPED + textwrap.dedent(code), *arguments).splitlines()


def test_input_past_each_limit_is_refused_in_little_memory(tmp_path):
    for name in ("vocab.txt", "tokenizer.json", "line.jsonl"):
        with open(tmp_path / name, "wb") as sparse:
            sparse.truncate(2**34)
    code = """
        import itertools, os
        os.chdir(sys.argv[1])
        sys.stdin = open("vocab.txt")
        text = bytes(2**31)  # Never touched, so never in memory.
        cap(800)
        for attempt in [
            lambda: bp.numpy.tokenize(TOKENS, [text]),
            lambda: bp.Vocab.load("vocab.txt"),
            lambda: bp.Vocab.load("tokenizer.json"),
            lambda: bp.Vocab(itertools.repeat("a")),
            lambda: bp.numpy.tokenize([*TOKENS, "b" * 2**26], "a"),
            lambda: bp.learn_vocab("line.jsonl"),
            lambda: bp.numpy.bert_preprocess(TOKENS, ["a"], max_seq_length=2**40),
            lambda: bp.numpy.bert_pretrain_preprocess(TOKENS, ["a"], max_predictions=2**40),
            lambda: bp.numpy.bert_preprocess(TOKENS, [""] * 4096, max_seq_length=2**20),
            lambda: main(["tokenize"], standalone_mode=False),
            lambda: bp.numpy.bert_preprocess(TOKENS, "!" * 2**20, max_seq_length=4096, stride=4093),
            lambda: bp.Vocab(TOKENS).extend(["b" * 2**20]),
            lambda: bp.numpy.mask(TOKENS, [[2, 5, 3]], span_lengths=[1] * 2**20),
            lambda: bp.numpy.tokenize(TOKENS, "a", threads=2**20),
        ]:
            try:
                attempt()
            except Exception as error:
                print(type(error).__name__, error)
    """
    limits = [2**31 - 1, 2**26, 2**28, 2**22, 2**26, 2**28, 2**20, 2**20, 2**31, 2**24]
    limits += [2**31, 2**10, 2**10, 2**10]
    for message, limit in zip(run_capped(code, tmp_path), limits, strict=True):
        assert message.startswith(("ValueError", "ClickException"))
        assert str(limit) in message


@pytest.mark.slow
def test_a_long_text_takes_under_ten_times_its_size():
    code = """
        import random
        size = 20_000_000
        vocabs = [bp.Vocab(TOKENS, lower_case=lower_case) for lower_case in (True, False)]
        parts = [part.encode() for part in ["a", "\\u0301", "\\u302e\\u1b44", "!", " ", "Σ", "각"]]
        cap(10 * size / 1e6)
        for part in [*parts, random.Random(0).randbytes(size // 100)]:
            text = part * (size // len(part))
            print(*(len(bp.numpy.tokenize(vocab, [text]).ids) for vocab in vocabs))
    """
    counts = run_capped(code)
    assert counts[:-1] == ["1 1", "0 1", "1 1", "20000000 20000000", "0 0", "1 1", "1 1"]


@google_bert.needs_unicode_14
@pytest.mark.parametrize("model", google_bert.MODELS[:2])
def test_endless_marks_give_googles_ids_and_span_their_word(model):
    word = "a" + "\u302e\u0301\u1b44\u0323" * 9000
    tokens = bp.numpy.tokenize(google_bert.vocab(model), f"{word} b", offsets=True)
    assert tokens.ids.tolist() == google_bert.model_encoder(model)(f"{word} b")
    assert (tokens.starts[0], tokens.ends[0]) == (0, len(word))


@pytest.mark.slow
def test_a_thousand_vocabularies_leave_memory_flat():
    code = """
        for number in range(1500):
            vocab = bp.Vocab([*TOKENS, str(number)])
            assert bp.tokenize(vocab, str(number)).numpy().tolist() == [8]
            assert bp.numpy.tokenize(vocab, str(number)).to_list() == [[8]]
            if number in (499, 1499):  # By then the kernels' cache is full.
                print(megabytes("VmRSS"))
    """
    before, after = map(float, run_after_tensorflow(CAPPED + textwrap.dedent(code)).split())
    assert after - before < 30  # Kept, they would take 560.


def test_forked_workers_agree_on_ids_and_draw_their_own_masks():
    code = """
        import multiprocessing
        vocab = bp.Vocab(TOKENS)

        def masks(seed):
            batch = bp.numpy.bert_pretrain_preprocess(vocab, "a " * 99, seed=seed)
            return tuple(batch["masked_lm_positions"].tolist())

        in_parent = masks(None), masks(1)
        with multiprocessing.get_context("fork").Pool(4, maxtasksperchild=1) as pool:
            print(len({in_parent[0], *pool.map(masks, [None] * 4, 1)}))
            print(len({in_parent[1], *pool.map(masks, [1] * 4, 1)}))
    """
    assert run_capped(code) == ["5", "1"]


def test_fork_while_another_thread_first_uses_a_vocabulary():
    code = """
        import os, signal, threading
        from tf_bertprep.vocab import encoding

        encode, is_inside, may_go_on = encoding.encode, threading.Event(), threading.Event()

        def waiting(*arguments):
            encoding.encode = encode
            is_inside.set()
            may_go_on.wait()
            return encode(*arguments)

        encoding.encode, vocab = waiting, bp.Vocab(TOKENS)
        threading.Thread(target=bp.numpy.tokenize, args=(vocab, "a")).start()
        is_inside.wait()
        if os.fork() == 0:
            signal.alarm(20)
            os._exit(int(bp.numpy.tokenize(vocab, "a").ids[0]))
        may_go_on.set()
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_capped(code) == ["5"]


def test_a_huge_record_takes_under_six_times_its_size(tmp_path):
    (tmp_path / "c.jsonl").write_text('{"text": "' + "aaaa " * 10_000_000 + '"}')
    code = """
        make, before = bp.numpy.pretraining_dataset, megabytes("VmHWM")
        next(iter(make(sys.argv[1], [*TOKENS, "aaaa"])))
        print(megabytes("VmHWM") - before)
    """
    assert float(*run_capped(code, tmp_path)) < 6 * 50
