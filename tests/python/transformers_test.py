"""It runs where transformers is installed, which CI's Python is not."""

import braze
import pytest
import torch
from torch.testing import assert_close

transformers = pytest.importorskip("transformers")

SIZES = {
    "vocab_size": 32,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
}


@pytest.mark.parametrize("kind", ["llama", "bert", "gpt2"])
def test_a_model_with_a_mask_is_one_graph(kind):
    config = transformers.AutoConfig.for_model(kind, **SIZES)
    model = transformers.AutoModel.from_config(config).eval()
    fast, ids = braze.script(model), torch.randint(32, (2, 5))
    padded = torch.tensor([[1, 1, 1, 0, 0], [1] * 5])
    for mask in (padded, torch.ones_like(padded), None):
        ours, theirs = (each(ids, attention_mask=mask) for each in (fast, model))
        assert_close(ours.last_hidden_state, theirs.last_hidden_state)
    assert "dispatch(" not in braze.inspect(fast, ids, attention_mask=padded)
