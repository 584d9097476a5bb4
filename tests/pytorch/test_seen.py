"""`seen()`, whoever has made the batches."""

import corpora
import pytest
from torch.utils.data import DataLoader
from torchdata.stateful_dataloader import StatefulDataLoader

import tf_bertprep as bp

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*set_vital")


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("is_mixture", [False, True], ids=["dividing groups", "taking turns"])
def test_seen_adds_up_workers_iterations_and_resumes(tmp_path, workers, is_mixture):
    path = corpora.write(tmp_path / "c.txt", corpora.numbered([8] * 40), 40_000)
    corpus = [(path, 3), (path, 1)] if is_mixture else path

    def make():
        options = {"strategy": "lines", "max_seq_length": 8, "seed": 1, "batch_size": 16}
        return bp.torch.PretrainingDataset(corpus, corpora.vocab(), **options)

    dataset = make()
    loader = DataLoader(dataset, None, num_workers=workers)
    masks = [batch["attention_mask"] for _ in range(2) for batch in loader]
    seen = dataset.seen()
    assert sum(each["examples"] for each in seen) == sum(map(len, masks))
    assert sum(each["tokens"] for each in seen) == sum(mask.sum() for mask in masks)
    assert seen[-1]["passes"] == 2

    first, resumed = (StatefulDataLoader(make(), None, num_workers=workers) for _ in range(2))
    list(first)
    next(iter(first))
    resumed.load_state_dict(first.state_dict())
    list(resumed)
    assert resumed.dataset.seen() == seen
