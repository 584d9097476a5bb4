"""Does with a SavedModel what TF Serving does: a session, its warm-up file and its batching."""

from pathlib import Path

import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import config_pb2
from tensorflow_serving.apis import prediction_log_pb2


class Server:
    def __init__(self, folder):
        self.folder = Path(folder)
        self._callables = {}
        self._session = tf.compat.v1.Session(graph=tf.Graph())
        with self._session.graph.as_default():
            loaded = tf.compat.v1.saved_model.load(self._session, ["serve"], str(folder))
        self.signatures = {k: v for k, v in loaded.signature_def.items() if not k.startswith("__")}

    def predict(self, name, **inputs):
        """As the server does, feeds any shape, whatever the signature says."""
        signature = self.signatures[name]
        assert set(inputs) == set(signature.inputs)
        if name not in self._callables:
            options = config_pb2.CallableOptions(
                feed=[signature.inputs[key].name for key in sorted(inputs)],
                fetch=[output.name for output in signature.outputs.values()],
            )
            self._callables[name] = self._session._make_callable_from_options(options)
        dtypes = {key: tf.as_dtype(each.dtype) for key, each in signature.inputs.items()}
        fed = (np.array(inputs[key], dtypes[key].as_numpy_dtype) for key in sorted(inputs))
        results = self._callables[name](*fed)
        return dict(zip(signature.outputs, results, strict=True))

    def warm_up_requests(self):
        records = tf.data.TFRecordDataset(self.folder / "assets.extra/tf_serving_warmup_requests")
        for record in records.as_numpy_iterator():
            request = prediction_log_pb2.PredictionLog.FromString(record).predict_log.request
            inputs = {key: tf.make_ndarray(each) for key, each in request.inputs.items()}
            yield request.model_spec.signature_name, inputs

    def assert_batching_changes_nothing(self, name, requests, padding=(0, -1, b"")):
        """Joins the requests and splits the reply. Each part may only have more padding."""
        joined = {key: [text for each in requests for text in each[key]] for key in requests[0]}
        reply, start = self.predict(name, **joined), 0
        for request in requests:
            end = start + len(next(iter(request.values())))
            for key, alone in self.predict(name, **request).items():
                assert len(alone) == end - start, key
                part = reply[key][start:end].copy()
                own = tuple(map(slice, alone.shape))
                if alone.dtype.kind == "f":
                    np.testing.assert_allclose(part[own], alone, rtol=1e-5, err_msg=key)
                else:
                    assert part[own].tolist() == alone.tolist(), key
                is_added = np.ones(part.shape, bool)
                is_added[own] = False
                assert set(part[is_added].tolist()) <= set(padding), key
            start = end
        assert {len(each) for each in reply.values()} == {start}
