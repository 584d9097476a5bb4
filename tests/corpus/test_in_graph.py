"""A token store as a dataset of ops alone, and on the tf.data service."""

import contextlib
import subprocess
import sys

import corpora
import numpy as np
import pytest
import tensorflow as tf
from helpers import QUICK_START, as_lists

import tf_bertprep as bp
from tf_bertprep.corpus.options import STRATEGIES

SERVER = """
import tensorflow as tf
import tf_bertprep

service = tf.data.experimental.service
if address := input():
    server = service.WorkerServer(service.WorkerConfig(address, "127.0.0.1:%port%"))
else:
    server = service.DispatchServer()
print(getattr(server, "target", "ready"), flush=True)
input()
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory, documents):
    folder = tmp_path_factory.mktemp("in_graph")
    text = corpora.write(folder / "c.txt", documents)
    bp.prepare(text, corpora.vocab(), folder / "store", format="tokens")
    return folder / "store"


@pytest.mark.parametrize(
    "options",
    [
        *({"strategy": strategy} for strategy in STRATEGIES),
        {"strategy": "packed", "first_position": 2, "layout": "huggingface", "shard": (1, 3)},
        {"strategy": "next_sentence", "split": "validation", "validation_rate": 0.2, "epochs": 2},
        {"shuffle": False, "first_epoch": 3, "span_lengths": [1, 1], "layout": "keras_hub"},
    ],
    ids=str,
)
def test_graph_gives_the_engines_examples_in_every_iteration(store, options):
    graph = corpora.tf_dataset(store, in_graph=True, **options)
    engine = corpora.dataset(store, **options)
    for _ in range(2):
        assert as_lists(list(graph)) == as_lists(list(engine))


def test_what_needs_python_is_refused_by_name(store, small):
    for corpus, options, name in [
        (small, {}, "needs a token store"),
        ([(store, 1), (store, 2)], {}, "a mixture"),
        (store, {"mask_rate": lambda step: 0.1, "max_predictions": 2}, "mask_rate"),
        (store, {"start_step": 1}, "start_step"),
        (store, {"elastic": True, "epochs": None}, "elastic"),
    ]:
        with pytest.raises(ValueError, match=f"in_graph=True .*{name}"):
            corpora.tf_dataset(corpus, in_graph=True, **options)


def test_service_in_three_processes_gives_each_example_once(store):
    options = {"strategy": "packed", "split": "train", "validation_rate": 0.2, "epochs": 6}
    with contextlib.ExitStack() as stack:
        command, pipes = [sys.executable, "-c", QUICK_START + SERVER], subprocess.PIPE
        servers = [
            stack.enter_context(
                subprocess.Popen(command, stdin=pipes, stdout=pipes, text=True, bufsize=1)
            )
            for _ in range(3)
        ]
        address = ""
        for server in servers:
            stack.callback(server.kill)
            print(address, file=server.stdin)
            told = server.stdout.readline().strip()
            address = address or told.removeprefix("grpc://")
        service = tf.data.experimental.service
        dataset = corpora.tf_dataset(store, in_graph=True, **options)
        served = corpora.gathered(
            dataset.apply(service.distribute(service.ShardingPolicy.DYNAMIC, f"grpc://{address}"))
        )
    expected = corpora.gathered(corpora.dataset(store, **options))
    found, wanted = (
        np.hstack([each[key] for key in sorted(each)]).tolist() for each in (served, expected)
    )
    assert sorted(found) == sorted(wanted)
