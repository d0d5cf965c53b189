"""A Llama-style decoder: grouped-query attention, rotary embeddings and a key-value cache."""

import math
from dataclasses import dataclass
from typing import Optional

import torch
import torch.nn as nn
from torch.nn import functional as F


def find_multiple(n: int, k: int) -> int:
    return n if n % k == 0 else n + k - n % k


@dataclass
class ModelArgs:
    vocab_size: int = 32000
    dim: int = 4096
    n_layers: int = 32
    n_heads: int = 32
    n_kv_heads: Optional[int] = None
    hidden_dim: Optional[int] = None
    multiple_of: int = 256
    norm_eps: float = 1e-5
    rope_theta: float = 10000.0
    max_batch_size: int = 2
    max_seq_len: int = 2048

    def __post_init__(self):
        self.n_kv_heads = self.n_kv_heads or self.n_heads
        if self.hidden_dim is None:
            self.hidden_dim = find_multiple(int(8 * self.dim / 3), self.multiple_of)
        assert self.n_heads % self.n_kv_heads == 0
        self.head_dim = self.dim // self.n_heads

    @classmethod
    def from_name(cls, name: str):
        return cls(**CONFIGS[name.lower()])


CONFIGS = {
    "7b": dict(n_layers=32, n_heads=32, dim=4096),
    "nano": dict(
        vocab_size=50, dim=24, n_layers=2, n_heads=4, n_kv_heads=2, multiple_of=8, max_seq_len=24
    ),
}


class RMSNorm(nn.Module):
    def __init__(self, dim, eps):
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(dim))

    def _norm(self, x):
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + self.eps)

    def forward(self, x):
        return self._norm(x.float()).type_as(x) * self.weight


def precompute_freqs(dim, end, theta):
    freqs = 1.0 / (theta ** (torch.arange(0, dim, 2)[: dim // 2].float() / dim))
    angles = torch.outer(torch.arange(end, device=freqs.device), freqs)
    cis = torch.polar(torch.ones_like(angles), angles)
    return torch.stack([cis.real, cis.imag], dim=-1)


def apply_rope(x, freqs):
    re, im = x.float().reshape(*x.shape[:-1], -1, 2).unbind(-1)
    cos, sin = freqs[None, :, None, :, 0], freqs[None, :, None, :, 1]
    return torch.stack([re * cos - im * sin, im * cos + re * sin], -1).flatten(3).type_as(x)


class KVCache(nn.Module):
    def __init__(self, args: ModelArgs):
        super().__init__()
        shape = (args.max_batch_size, args.n_kv_heads, args.max_seq_len, args.head_dim)
        self.register_buffer("k", torch.zeros(shape), persistent=False)
        self.register_buffer("v", torch.zeros(shape), persistent=False)

    def update(self, start, k, v):
        B, _, T, _ = k.shape
        self.k[:B, :, start : start + T] = k
        self.v[:B, :, start : start + T] = v
        return self.k[:B, :, : start + T], self.v[:B, :, : start + T]


class Attention(nn.Module):
    def __init__(self, args: ModelArgs):
        super().__init__()
        self.n_rep = args.n_heads // args.n_kv_heads
        self.head_dim = args.head_dim
        self.sizes = [n * args.head_dim for n in (args.n_heads, args.n_kv_heads, args.n_kv_heads)]
        self.wqkv = nn.Linear(args.dim, sum(self.sizes), bias=False)
        self.wo = nn.Linear(args.dim, args.dim, bias=False)
        self.cache = KVCache(args)
        self.flash = hasattr(F, "scaled_dot_product_attention")

    def forward(self, x, start, freqs, mask):
        B, T, C = x.size()
        q, k, v = (t.view(B, T, -1, self.head_dim) for t in self.wqkv(x).split(self.sizes, dim=-1))
        q, k = apply_rope(q, freqs), apply_rope(k, freqs)
        q, k, v = map(lambda t: t.transpose(1, 2), (q, k, v))
        k, v = self.cache.update(start, k, v)
        k = k.repeat_interleave(self.n_rep, dim=1)
        v = v.repeat_interleave(self.n_rep, dim=1)
        if self.flash:
            y = F.scaled_dot_product_attention(q, k, v, attn_mask=mask, dropout_p=0.0)
        else:
            att = q @ k.transpose(-2, -1) / math.sqrt(self.head_dim)
            y = F.softmax(att if mask is None else att + mask, dim=-1) @ v
        return self.wo(y.transpose(1, 2).contiguous().view(B, T, C))


class Block(nn.Module):
    def __init__(self, args: ModelArgs):
        super().__init__()
        self.attn_norm, self.ffn_norm = (RMSNorm(args.dim, args.norm_eps) for _ in range(2))
        self.attn = Attention(args)
        self.w1 = nn.Linear(args.dim, args.hidden_dim, bias=False)
        self.w2 = nn.Linear(args.hidden_dim, args.dim, bias=False)
        self.w3 = nn.Linear(args.dim, args.hidden_dim, bias=False)

    def forward(self, x, *args):
        x = x + self.attn(self.attn_norm(x), *args)
        h = self.ffn_norm(x)
        return x + self.w2(F.silu(self.w1(h)) * self.w3(h))


class Transformer(nn.Module):
    def __init__(self, args: ModelArgs):
        super().__init__()
        self.args = args
        self.tok_embeddings = nn.Embedding(args.vocab_size, args.dim)
        self.layers = nn.ModuleList(Block(args) for _ in range(args.n_layers))
        self.norm = RMSNorm(args.dim, args.norm_eps)
        self.output = nn.Linear(args.dim, args.vocab_size, bias=False)
        self.tok_embeddings.weight = self.output.weight
        freqs = precompute_freqs(args.head_dim, args.max_seq_len, args.rope_theta)
        self.register_buffer("freqs", freqs, persistent=False)
        for name, p in self.named_parameters():
            if name.endswith(("w2.weight", "wo.weight")):
                torch.nn.init.normal_(p, mean=0.0, std=0.02 / math.sqrt(2 * args.n_layers))
        print(f"number of parameters: {sum(p.numel() for p in self.parameters()) / 1e6:.3f}M")

    def forward(self, tokens, start: int = 0):
        T = tokens.shape[1]
        h = self.tok_embeddings(tokens)
        mask = None
        if T > 1:
            mask = torch.full((T, T), float("-inf"), device=tokens.device).triu_(1)
            mask = torch.hstack([torch.zeros((T, start), device=tokens.device), mask]).type_as(h)
        for layer in self.layers:
            h = layer(h, start, self.freqs[start : start + T], mask)
        return self.output(self.norm(h)).float()

    @torch.inference_mode()
    def generate(self, idx, uniform, temperature=0.8, top_k=5, eos_id=2):
        """Samples by inverting the distribution at `uniform`, which has a column for each step."""
        done = torch.zeros(idx.size(0), dtype=torch.bool, device=idx.device)
        start = 0
        for step in range(uniform.size(1)):
            logits = self(idx[:, start:], start)[:, -1, :] / temperature
            start = idx.size(1)
            if top_k is not None:
                v, _ = torch.topk(logits, min(top_k, logits.size(-1)))
                logits[logits < v[:, [-1]]] = -float("Inf")
            cdf = F.softmax(logits, dim=-1).cumsum(dim=-1)
            idx_next = (cdf < uniform[:, step, None]).sum(dim=-1)
            idx_next = torch.where(done, eos_id, idx_next)
            idx = torch.cat((idx, idx_next.unsqueeze(1)), dim=1)
            done |= idx_next == eos_id
            if done.all():
                break
        return idx


model = Transformer(ModelArgs.from_name("Nano"))
