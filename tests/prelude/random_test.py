"""Random draws follow their distributions. Every assertion holds in PyTorch too."""

import torch
import torch.nn.functional as F

COUNT = 20000


def follows(draws, places, cdf):
    """Kolmogorov's test at these places. Right draws fail it once in a million times."""
    places = torch.tensor(places, dtype=torch.float64)
    shares = (draws.reshape(-1, 1) <= places).double().mean(0)
    return bool((shares - cdf(places)).abs().max() < 2.7 / draws.numel() ** 0.5)


def blank():
    return torch.empty(COUNT)


def test_continuous_draws():
    places, ndtr = [0.05, 0.3, 0.7, 0.95, 2.5], torch.special.ndtr
    assert follows(torch.rand(COUNT), places, lambda x: x.clamp(max=1))
    assert follows(blank().uniform_(-1, 3), places, lambda x: (x + 1) / 4)
    assert follows(torch.randn(COUNT, dtype=torch.float64), places, ndtr)
    assert follows(torch.normal(torch.ones(COUNT), 2.0), places, lambda x: ndtr((x - 1) / 2))
    assert follows(blank().exponential_(2), places, lambda x: 1 - (-2 * x).exp())
    assert follows(blank().log_normal_(0.5, 2), places, lambda x: ndtr((x.log() - 0.5) / 2))
    assert follows(blank().cauchy_(1, 2), places, lambda x: ((x - 1) / 2).atan() / torch.pi + 0.5)
    shape = torch.tensor(0.4)
    assert follows(torch._standard_gamma(shape.expand(COUNT)), places, shape.igamma)


def test_discrete_draws():
    places, weights = [0, 1, 2, 3, 4], torch.tensor([1.0, 0, 4, 2, 3])
    assert follows(torch.randint(-1, 5, (COUNT,)), places, lambda k: (k + 2) / 6)
    assert follows(blank().geometric_(0.3), places, lambda k: 1 - 0.7**k)
    assert follows(torch.full((COUNT,), 0.2).bernoulli(), [0], lambda k: 0.8)
    assert follows(weights.multinomial(COUNT, True), places, lambda k: weights.cumsum(0) / 10)
    first = weights.expand(COUNT, 5).multinomial(2)[:, 0]
    assert follows(first, places, lambda k: weights.cumsum(0) / 10)
    choices = torch.distributions.Categorical(weights).sample((COUNT,))
    assert follows(choices, places, lambda k: weights.cumsum(0) / 10)
    order = torch.randperm(COUNT)
    assert order.sort().values.equal(torch.arange(COUNT))
    assert follows(order[:2000], [5000, 15000], lambda k: k / COUNT)


def test_counts():
    rates = torch.tensor([0, 1.5, 4000])
    none, few, many = torch.poisson(rates.expand(COUNT, 3)).unbind(1)
    assert not none.any()
    assert follows(few, [0, 1, 2, 4], lambda k: torch.igammac(k + 1, rates[1]))
    assert follows(many, [3900, 4000, 4050], lambda k: torch.igammac(k + 1, rates[2]))
    heads = torch.binomial(torch.full((COUNT,), 3.0), torch.tensor(0.25))
    assert follows(heads, [0, 1, 2, 3], lambda k: torch.tensor([27, 54, 63, 64]) / 64)


def test_whole_ranges():
    assert follows(torch.empty(COUNT, dtype=torch.uint8).random_(), [63, 254], lambda k: k / 255)
    bits = torch.randint(-(2**63 - 1), 2**63 - 1, (COUNT,))
    assert follows(bits / 2.0**63, [-0.9, 0, 0.5], lambda x: (x + 1) / 2)
    assert torch.rand(COUNT, dtype=torch.bfloat16).max() < 1


def test_dropout_keeps_the_mean():
    assert follows(
        F.dropout(torch.ones(COUNT), 0.2), [0, 1.2, 1.3], lambda x: 0.2 + 0.8 * (x > 1.25)
    )
    planes = F.dropout2d(torch.ones(2, 50, 3, 3)).flatten(2)
    assert planes.amax(2).equal(planes.amin(2)) and planes.unique().tolist() == [0, 2]


def test_empty_inputs():
    empty = torch.zeros(0, 3)
    for draws in torch.rand(0, 3), torch.randn_like(empty), torch.randint(5, (0, 3)):
        assert draws.shape == (0, 3)
    for draws in (
        torch.normal(empty, empty),
        empty.bernoulli(),
        torch.poisson(empty),
        F.dropout(empty),
    ):
        assert draws.shape == (0, 3)
    assert empty.multinomial(2).shape == (0, 2) and torch.randperm(0).shape == (0,)


def test_a_seed_repeats_the_draws():
    assert torch.manual_seed(5).initial_seed() == 5
    first, second = torch.rand(9), torch.rand(9)
    assert not first.equal(second)
    torch.manual_seed(5)
    own = torch.Generator().manual_seed(5)
    assert torch.rand(9, generator=own).equal(first)
    state = own.get_state()
    assert torch.rand(9, generator=own).equal(second)
    assert torch.rand(9, generator=own.set_state(state)).equal(second)
    with torch.random.fork_rng():
        assert torch.rand(9).equal(first)
    assert torch.rand(9).equal(first)


kept = torch.Generator().manual_seed(1)


def test_a_generator_advances_in_a_loop():
    total = torch.zeros(())
    for _ in range(torch.tensor(400).item()):
        total += torch.randn((), generator=kept) ** 2
    assert 300 < total < 500


def main():
    torch.manual_seed(0)
    tests = [test for name, test in globals().items() if name.startswith("test_")]
    for test in tests:
        test()
    return len(tests)
