import pytest

torch = pytest.importorskip("torch")


@pytest.mark.parametrize(
    "loading",
    [
        {},
        {"num_workers": 2},
        {"num_workers": 2, "persistent_workers": True, "multiprocessing_context": "spawn"},
    ],
)
def test_a_loader_gives_the_numpy_batches_epoch_after_epoch(sample, loading):
    options = {"max_tokens": 300, "shard": (1, 2), "start_step": 5}
    loader = torch.utils.data.DataLoader(
        sample.torch_batches(**options), batch_size=None, **loading
    )
    arrays = sample.numpy_batches(**options)
    next(iter(loader))
    assert len(loader) == len(arrays)
    for _ in range(3):
        assert [y.tolist() for _, y in loader] == [y.tolist() for _, y in arrays]
