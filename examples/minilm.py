"""MiniLM, a small BERT: a padded batch of token ids to sentence embeddings of unit length.

braze run examples/minilm.py --inputs sentences.safetensors --weights minilm.safetensors

The weights are the model.safetensors of sentence-transformers/all-MiniLM-L6-v2; see
docs/examples.md.
"""

import torch
import torch.nn.functional as F
from torch import nn

VOCABULARY, CONTEXT, WIDTH, HIDDEN, HEADS, LAYERS = 30522, 512, 384, 1536, 12, 6
EPSILON = 1e-12


class Embeddings(nn.Module):
    def __init__(self):
        super().__init__()
        self.word_embeddings = nn.Embedding(VOCABULARY, WIDTH)
        self.position_embeddings = nn.Embedding(CONTEXT, WIDTH)
        self.token_type_embeddings = nn.Embedding(2, WIDTH)
        self.LayerNorm = nn.LayerNorm(WIDTH, EPSILON)
        self.register_buffer("position_ids", torch.arange(CONTEXT).unsqueeze(0))

    def forward(self, ids):
        # A lone sentence has token type 0 throughout.
        x = self.word_embeddings(ids) + self.token_type_embeddings.weight[0]
        return self.LayerNorm(x + self.position_embeddings(self.position_ids[:, : ids.size(1)]))


class SelfAttention(nn.Module):
    def __init__(self):
        super().__init__()
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key = nn.Linear(WIDTH, WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)

    def forward(self, x, visible):
        query, key, value = (
            project(x).unflatten(-1, (HEADS, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        return F.scaled_dot_product_attention(query, key, value, visible).transpose(1, 2).flatten(2)


class Output(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.dense = nn.Linear(inputs, WIDTH)
        self.LayerNorm = nn.LayerNorm(WIDTH, EPSILON)

    def forward(self, x, residual):
        return self.LayerNorm(self.dense(x) + residual)


class Layer(nn.Module):
    def __init__(self):
        super().__init__()
        self.attention = nn.ModuleDict({"self": SelfAttention(), "output": Output(WIDTH)})
        self.intermediate = nn.ModuleDict({"dense": nn.Linear(WIDTH, HIDDEN)})
        self.output = Output(HIDDEN)

    def forward(self, x, visible):
        x = self.attention.output(self.attention.self(x, visible), x)
        return self.output(F.gelu(self.intermediate.dense(x)), x)


class MiniLM(nn.Module):
    def __init__(self):
        super().__init__()
        self.embeddings = Embeddings()
        self.encoder = nn.ModuleDict({"layer": nn.ModuleList(Layer() for _ in range(LAYERS))})
        # In the checkpoint, though mean pooling has no use for it.
        self.pooler = nn.ModuleDict({"dense": nn.Linear(WIDTH, WIDTH)})

    def forward(self, input_ids, attention_mask):
        visible = attention_mask.bool()[:, None, None, :]
        x = self.embeddings(input_ids)
        for layer in self.encoder.layer:
            x = layer(x, visible)
        weights = attention_mask.unsqueeze(-1).to(x.dtype)
        return F.normalize((x * weights).sum(dim=1) / weights.sum(dim=1), dim=-1)

    def similarities(self, input_ids, attention_mask):
        """The cosine of the angle between each two sentences."""
        embeddings = self(input_ids, attention_mask)
        return embeddings @ embeddings.T


model = MiniLM()
