"""Lightning training on tensors that fit in memory."""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import lightning
import torch
from lightning.fabric.utilities import registry
from lightning.pytorch.callbacks import LambdaCallback
from lightning.pytorch.plugins.environments import LightningEnvironment

# Each Trainer would read every installed package's metadata again, in search of plug-ins.
registry.entry_points = cache(registry.entry_points)  # type: ignore[assignment]


class MinibatchModule(lightning.LightningModule):
    """Subclasses write `loss` and `configure_optimizers`. A scheduler steps after every batch.

    The Trainer sees an epoch as one step, whose batches are sliced from shuffled tensors: for
    networks this small, a DataLoader and the per-step hooks cost more than the arithmetic.
    """

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False

    def loss(self, *batch: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def after_step(self) -> None:
        """Called whenever the weights have changed."""

    def training_step(self, batches: Callable[[], Iterator[Sequence[torch.Tensor]]]) -> None:
        (optimizer,) = self.trainer.optimizers
        schedulers: Any = [config.scheduler for config in self.trainer.lr_scheduler_configs]
        for batch in batches():
            optimizer.zero_grad()
            self.loss(*batch).backward()
            optimizer.step()
            self.after_step()
            for scheduler in schedulers:
                scheduler.step()


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Build and train a network inside this, and other code's random numbers are untouched."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def train(
    module: MinibatchModule,
    tensors: Sequence[torch.Tensor],
    epochs: int,
    batch_size: int,
    should_stop: Callable[[], bool] | None = None,
    device: str = "cpu",
) -> None:
    """Train in place. `should_stop` is asked after each epoch, in evaluation mode.

    The module is on `device` while it trains, and Lightning then moves it back to the processor.
    """
    tensors = [tensor.to(device) for tensor in tensors]

    def batches() -> Iterator[Sequence[torch.Tensor]]:
        for rows in torch.randperm(len(tensors[0])).to(device).split(batch_size):
            yield [tensor.index_select(0, rows) for tensor in tensors]

    def after_epoch(trainer: lightning.Trainer, _: Any) -> None:
        if should_stop:
            module.eval()
            with torch.no_grad():
                trainer.should_stop = should_stop()
            module.train()

    # Lightning announces its hardware, and each stop, once for every fit.
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.WARNING)
    # Weight decay drives idle weights so near to zero that arithmetic on them would crawl.
    with warnings.catch_warnings(), _flushing_denormals():
        warnings.filterwarnings("ignore", "GPU available but not used")
        # Lightning 2.6 itself still calls this deprecated part of torch.
        warnings.filterwarnings("ignore", r"`isinstance\(treespec, LeafSpec\)` is deprecated")
        trainer = lightning.Trainer(
            accelerator=device,
            devices=1,
            max_epochs=epochs,
            callbacks=[LambdaCallback(on_train_epoch_end=after_epoch)],
            barebones=True,
            # Each fit stands alone, whatever tasks a SLURM or MPI job around it may have.
            plugins=[LightningEnvironment()],
        )
        trainer.fit(module.train(), _OneStep(batches))
    module.eval()
    module.trainer = None


class _OneStep:
    def __init__(self, step: Any) -> None:
        self.step = step

    def __iter__(self) -> Iterator[Any]:
        yield self.step
