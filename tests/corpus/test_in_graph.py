"""A token store as a dataset of ops alone, and on the tf.data service."""

import json

import corpora
import numpy as np
import pytest
from helpers import as_lists
from processes import run_after_tensorflow

import tf_bertprep as bp
from tf_bertprep.corpus.options import STRATEGIES

SERVICE = """
import json, multiprocessing, threading
import numpy, tensorflow as tf, tf_bertprep as bp

service, forking = tf.data.experimental.service, multiprocessing.get_context("fork")
started = forking.Queue()

def serve(address):
    signal.alarm(300)  # In case this script is killed.
    if address:
        server = service.WorkerServer(service.WorkerConfig(address, "127.0.0.1:%port%"))
    else:
        server = service.DispatchServer()
    started.put(address or server.target.removeprefix("grpc://"))
    threading.Event().wait()

address = None
for _ in range(3):
    forking.Process(target=serve, args=[address], daemon=True).start()
    address = started.get()
store, options, output = sys.argv[1:]
dataset = bp.pretraining_dataset(store, store, in_graph=True, **json.loads(options))
served = list(dataset.apply(service.distribute("distributed_epoch", f"grpc://{address}")))
numpy.savez(output, **{key: tf.concat([each[key] for each in served], 0) for key in served[0]})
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
        {"strategy": "packed", "first_position": 2, "layout": "google", "shard": (1, 3)},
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


def test_service_in_three_processes_gives_each_example_once(store, tmp_path):
    options = {"strategy": "packed", "split": "train", "validation_rate": 0.2, "epochs": 6}
    options |= {"seed": 0, "max_seq_length": 16}
    run_after_tensorflow(SERVICE, store, json.dumps(options), tmp_path / "served.npz")
    served = np.load(tmp_path / "served.npz")
    expected = corpora.gathered(corpora.dataset(store, **options))
    found, wanted = (
        np.hstack([each[key] for key in sorted(each)]).tolist() for each in (served, expected)
    )
    assert sorted(found) == sorted(wanted)
