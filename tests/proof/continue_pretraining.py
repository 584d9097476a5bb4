"""One rank of `make proof`: `MODEL STORE OUTPUT RANK RANKS`. It logs a hash of each batch."""

import itertools
import os
import sys
import zlib
from pathlib import Path

import torch
import transformers

import tf_bertprep as bp

STEPS, CHECKPOINT_STEPS = 30, 10

name, store, output, rank, ranks = *sys.argv[1:3], Path(sys.argv[3]), *map(int, sys.argv[4:])
output.mkdir(exist_ok=True)
torch.set_num_threads(1)
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()
meeting = (output / f"meeting-{len(list(output.glob('rank-*')))}").absolute()  # New after a kill.
os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
torch.distributed.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=ranks)

vocab = bp.Vocab.load(store)
shared = {"max_seq_length": 64, "batch_size": 4, "validation_rate": 0.05, "seed": 1}
validation = bp.torch.PretrainingDataset(store, vocab, split="validation", **shared)
train = bp.torch.PretrainingDataset(
    store, vocab, split="train", epochs=None, shard=(rank, ranks), **shared
)

torch.manual_seed(0)
model = transformers.BertForMaskedLM.from_pretrained(name)
model.resize_token_embeddings(len(vocab))
parallel = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.AdamW(model.parameters(), 2e-4)
parts = {"model": model, "optimizer": optimizer, "data": train}
checkpoint, done = output / f"rank-{rank}.pt", 0
if checkpoint.exists():
    saved = torch.load(checkpoint)
    for key, part in parts.items():
        part.load_state_dict(saved[key])
    done = saved["step"]
    torch.set_rng_state(saved["dropout"])


@torch.no_grad()
def validation_loss(step):
    model.eval()
    loss = sum(model(**batch).loss.item() for batch in itertools.islice(validation, 10)) / 10
    if rank == 0:
        print(f"{output}, step {step}: validation loss {loss:.4f}", flush=True)
    return loss


first_loss = validation_loss(done)
model.train()
for step, batch in zip(range(done + 1, STEPS + 1), train, strict=False):
    with (output / f"batches-{rank}.txt").open("a") as log:
        print(step, *(zlib.crc32(each.numpy().tobytes()) for each in batch.values()), file=log)
    parallel(**batch).loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    if step % CHECKPOINT_STEPS == 0:
        saved = {key: part.state_dict() for key, part in parts.items()}
        torch.save(saved | {"step": step, "dropout": torch.get_rng_state()}, checkpoint)
assert validation_loss(STEPS) < first_loss

if rank == 0:
    bert = transformers.BertModel(model.config)  # keras-hub needs the pooler that this adds.
    bert.load_state_dict(model.bert.state_dict(), strict=False)
    bert.save_pretrained(output / "bert")
    vocab.save(output / "bert")
torch.distributed.destroy_process_group()
