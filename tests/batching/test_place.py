"""`set_epoch`, `state_dict` and `load_state_dict`, against an unbroken run."""

import json
from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtprep import Error

OPTIONS = {"batch_size": 100}
STEPS = 9


@pytest.fixture(scope="module", params=["numpy_batches", "torch_batches"])
def make(request, sample):
    if request.param == "torch_batches":
        pytest.importorskip("torch")
    return lambda **options: getattr(sample, request.param)(**OPTIONS | options)


def labels(batches):
    return [y.tolist() for _, y in batches]


@pytest.fixture(scope="module")
def unbroken(sample):
    return labels(sample.numpy_batches(**OPTIONS).at(range(5 * STEPS)))


def saved_after(batches, steps):
    """A loop as trainers have it. Returns the state and the epoch that it was in."""
    for epoch in range(4):
        batches.set_epoch(epoch)
        for _ in batches:
            if not (steps := steps - 1):
                return json.loads(json.dumps(batches.state_dict())), epoch
    raise AssertionError


@given(st.integers(1, 3 * STEPS), st.sampled_from(["its epoch", "the due epoch", "from 0", "none"]))
def test_a_resumed_run_goes_on_after_the_last_batch(make, unbroken, steps, counting):
    state, epoch = saved_after(make(), steps)
    resumed, run = make(), []
    resumed.load_state_dict(state)
    assert resumed.state_dict() == state
    first = {"its epoch": epoch, "the due epoch": steps // STEPS}.get(counting, 0)
    for number in range(first, first + 2):
        if counting != "none":
            resumed.set_epoch(number)
            resumed.set_epoch(number)  # a wrapper may say it again
        run += labels(resumed)
    assert run == unbroken[steps : steps + len(run)]
    assert len(run) >= STEPS
    assert (steps + len(run)) % STEPS == 0


def test_set_epoch_chooses_any_epoch(make, unbroken):
    batches = make()
    for epoch in 3, 0, 0, 4:
        batches.set_epoch(epoch)
        assert labels(batches) == unbroken[epoch * STEPS :][:STEPS]


def test_an_epoch_that_was_given_stays(make, unbroken):
    batches = make(epoch=3)
    batches.set_epoch(0)
    assert labels(batches) == unbroken[3 * STEPS :][:STEPS]


@given(st.integers(0, 4 * STEPS))
def test_an_epoch_that_was_given_has_each_pair_once_from_any_step(make, unbroken, start_step):
    again_and_again = unbroken[3 * STEPS :][:STEPS] * 7
    batches = make(epoch=3, start_step=start_step)
    assert labels(batches) + labels(batches) == again_and_again[start_step:][: 2 * STEPS]


def test_with_start_step_the_first_epoch_is_finished(make, unbroken):
    batches = make(start_step=15)
    batches.set_epoch(1)
    assert labels(batches) == unbroken[15:18]


def test_short_passes_resume_too(make, unbroken):
    batches, resumed = make(), make()
    assert labels(islice(batches, 4)) + labels(islice(batches, 3)) == unbroken[:7]
    resumed.load_state_dict(batches.state_dict())
    assert labels(islice(resumed, 1)) == unbroken[7:8]


@pytest.mark.parametrize(
    "other", [{"seed": 1}, {"batch_size": 101}, {"shard": (0, 2)}, {"subword_sampling": 0.1}]
)
def test_a_state_of_other_batches_is_refused(make, other):
    with pytest.raises(Error, match="place means nothing"):
        make(**other).load_state_dict(make().state_dict())


def test_a_state_knows_its_own_functions_by_name(make):
    def same(src, tgt, _):
        return src, tgt

    def turned(src, tgt, _):
        return tgt, src

    with pytest.raises(Error, match="place means nothing"):
        make(augment={turned: 0.1}).load_state_dict(make(augment={same: 0.1}).state_dict())


def test_one_ranks_state_serves_the_others(make):
    state, _ = saved_after(make(shard=(0, 2)), 3)
    other = make(shard=(1, 2))
    other.load_state_dict(state)
    assert labels(other) == labels(make(shard=(1, 2)))[3:]


def test_workers_follow_a_loaded_state_but_cannot_give_one(sample, unbroken):
    torch = pytest.importorskip("torch")
    batches = sample.torch_batches(**OPTIONS)
    batches.load_state_dict(saved_after(sample.torch_batches(**OPTIONS), 12)[0])
    loader = torch.utils.data.DataLoader(batches, batch_size=None, num_workers=2)
    assert labels(loader) + labels(loader) == unbroken[12:27]
    with pytest.raises(Error, match="read ahead"):
        batches.state_dict()
