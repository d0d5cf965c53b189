"""A vision transformer with shifted windows, as a model zoo would have it."""

import collections.abc
from functools import partial
from itertools import repeat

import torch
import torch.nn as nn
import torch.nn.functional as F
import torch.utils.checkpoint as checkpoint
from torch.nn.init import trunc_normal_

__all__ = ["SwinTransformer", "create_model"]

_entrypoints = {}


def register_model(fn):
    _entrypoints[fn.__name__] = fn
    __all__.append(fn.__name__)
    return fn


def create_model(name, **kwargs):
    if name not in _entrypoints:
        raise RuntimeError("Unknown model (%s)" % name)
    return _entrypoints[name](**{k: v for k, v in kwargs.items() if v is not None})


def _ntuple(n):
    def parse(x):
        if isinstance(x, collections.abc.Iterable) and not isinstance(x, str):
            return tuple(x)
        return tuple(repeat(x, n))

    return parse


to_2tuple = _ntuple(2)


class DropPath(nn.Module):
    def __init__(self, drop_prob=0.0):
        super(DropPath, self).__init__()
        self.drop_prob = drop_prob

    def forward(self, x):
        if self.drop_prob == 0.0 or not self.training:
            return x
        keep = 1 - self.drop_prob
        return x * x.new_empty((x.shape[0],) + (1,) * (x.ndim - 1)).bernoulli_(keep).div_(keep)


def window_partition(x, size):
    B, H, W, C = x.shape
    x = x.view(B, H // size[0], size[0], W // size[1], size[1], C)
    return x.permute(0, 1, 3, 2, 4, 5).contiguous().view(-1, size[0] * size[1], C)


def window_reverse(windows, size, H, W):
    B = int(windows.shape[0] / (H * W / size[0] / size[1]))
    x = windows.view(B, H // size[0], W // size[1], *size, -1)
    return x.permute(0, 1, 3, 2, 4, 5).contiguous().view(B, H, W, -1)


class WindowAttention(nn.Module):
    fused_attn: torch.jit.Final[bool]

    def __init__(self, dim, window_size, num_heads, qkv_bias=True, qk_scale=None):
        super().__init__()
        h, w = window_size
        self.num_heads = num_heads
        self.scale = qk_scale or (dim // num_heads) ** -0.5
        self.bias_table = nn.Parameter(torch.zeros((2 * h - 1) * (2 * w - 1), num_heads))
        coords = torch.stack(torch.meshgrid([torch.arange(h), torch.arange(w)], indexing="ij"))
        coords = torch.flatten(coords, 1)
        relative = (coords[:, :, None] - coords[:, None, :]).permute(1, 2, 0).contiguous()
        relative[:, :, 0] += h - 1
        relative[:, :, 1] += w - 1
        relative[:, :, 0] *= 2 * w - 1
        self.register_buffer("relative_position_index", relative.sum(-1), persistent=False)
        self.qkv = nn.Linear(dim, dim * 3, bias=qkv_bias)
        self.proj = nn.Linear(dim, dim)
        self.softmax = nn.Softmax(dim=-1)
        trunc_normal_(self.bias_table, std=0.02)

    def forward(self, x, mask=None):
        B_, N, C = x.shape
        qkv = self.qkv(x).reshape(B_, N, 3, self.num_heads, -1).permute(2, 0, 3, 1, 4)
        q, k, v = qkv.unbind(0)
        attn = (q * self.scale) @ k.transpose(-2, -1)
        bias = self.bias_table[self.relative_position_index.view(-1)].view(N, N, -1)
        attn = attn + bias.permute(2, 0, 1).contiguous().unsqueeze(0)
        if mask is not None:
            attn = attn.view(-1, len(mask), self.num_heads, N, N) + mask.unsqueeze(1).unsqueeze(0)
            attn = attn.view(-1, self.num_heads, N, N)
        return self.proj((self.softmax(attn) @ v).transpose(1, 2).reshape(B_, N, C))


class SwinBlock(nn.Module):
    def __init__(self, dim, resolution, num_heads, window, shift, drop_path, norm_layer, mlp_ratio):
        super().__init__()
        self.window = tuple(min(r, w) for r, w in zip(resolution, to_2tuple(window)))
        self.shift = tuple(
            w // 2 if shift and r > w else 0 for r, w in zip(resolution, self.window)
        )
        self.norm1, self.norm2 = norm_layer(dim), norm_layer(dim)
        self.attn = WindowAttention(dim, self.window, num_heads)
        self.drop_path = DropPath(drop_path) if drop_path > 0.0 else nn.Identity()
        hidden = int(dim * mlp_ratio)
        layers = [
            ("fc1", nn.Linear(dim, hidden)),
            ("act", nn.GELU()),
            ("fc2", nn.Linear(hidden, dim)),
        ]
        self.mlp = nn.Sequential(collections.OrderedDict(layers))
        mask = self._make_mask(resolution) if any(self.shift) else None
        self.register_buffer("attn_mask", mask, persistent=False)

    @torch.no_grad()
    def _make_mask(self, resolution):
        H, W = (-(-r // w) * w for r, w in zip(resolution, self.window))
        regions = torch.zeros((1, H, W, 1))
        rows, cols = [
            (slice(0, -w), slice(-w, -s), slice(-s, None)) for w, s in zip(self.window, self.shift)
        ]
        for cnt, (h, w) in enumerate((h, w) for h in rows for w in cols):
            regions[:, h, w, :] = cnt
        regions = window_partition(regions, self.window).squeeze(-1)
        mask = regions.unsqueeze(1) - regions.unsqueeze(2)
        return mask.masked_fill(mask != 0, float(-100.0)).masked_fill(mask == 0, float(0.0))

    def forward(self, x):
        _, H, W, _ = x.shape
        y = F.pad(self.norm1(x), (0, 0, 0, -W % self.window[1], 0, -H % self.window[0]))
        Hp, Wp = y.shape[1:3]
        if any(self.shift):
            y = torch.roll(y, shifts=[-s for s in self.shift], dims=(1, 2))
        y = self.attn(window_partition(y, self.window), mask=self.attn_mask)
        y = torch.roll(window_reverse(y, self.window, Hp, Wp), shifts=self.shift, dims=(1, 2))
        x = x + self.drop_path(y[:, :H, :W, :].contiguous())
        return x + self.drop_path(self.mlp(self.norm2(x)))


class PatchMerging(nn.Module):
    def __init__(self, dim, norm_layer=nn.LayerNorm):
        super().__init__()
        self.norm = norm_layer(4 * dim)
        self.reduction = nn.Linear(4 * dim, 2 * dim, bias=False)

    def forward(self, x):
        torch._assert(x.shape[1] % 2 == 0, f"x height ({x.shape[1]}) is not even.")
        x = torch.cat([x[:, i::2, j::2, :] for j in (0, 1) for i in (0, 1)], -1)
        return self.reduction(self.norm(x))


class SwinTransformer(nn.Module):
    def __init__(self, img_size, patch_size, num_classes, embed_dim, depths, num_heads, **kwargs):
        super().__init__()
        norm_layer = kwargs.pop("norm_layer", None) or partial(nn.LayerNorm, eps=1e-6)
        drop_path_rate = kwargs.pop("drop_path_rate", 0.1)
        self.grad_checkpointing = False
        self.patch_embed = nn.Conv2d(3, embed_dim, to_2tuple(patch_size), to_2tuple(patch_size))
        dpr = [x.item() for x in torch.linspace(0, drop_path_rate, sum(depths))]
        self.stages = nn.Sequential()
        for i, (depth, heads) in enumerate(zip(depths, num_heads)):
            dim = int(embed_dim * 2**i)
            grid = [s // patch_size >> i for s in to_2tuple(img_size)]
            block = partial(SwinBlock, dim, grid, heads, norm_layer=norm_layer, **kwargs)
            stage = [PatchMerging(dim // 2, norm_layer)] if i else []
            stage += [block(shift=j % 2, drop_path=dpr[sum(depths[:i]) + j]) for j in range(depth)]
            self.stages.add_module(f"stage{i}", nn.Sequential(*stage))
        self.norm = norm_layer(dim)
        self.avgpool = nn.AdaptiveAvgPool1d(1)
        self.head = nn.Linear(dim, num_classes) if num_classes > 0 else nn.Identity()
        self.apply(self._init_weights)

    def _init_weights(self, m):
        if isinstance(m, (nn.Linear, nn.Conv2d)):
            trunc_normal_(m.weight, std=0.02)
            if m.bias is not None:
                nn.init.constant_(m.bias, 0)
        elif isinstance(m, nn.LayerNorm):
            m.bias.data.zero_()
            m.weight.data.fill_(1.0)

    @torch.jit.ignore
    def no_weight_decay(self):
        return {n for n, _ in self.named_parameters() if "bias_table" in n}

    def forward(self, x):
        x = self.patch_embed(x).permute(0, 2, 3, 1)
        for stage in self.stages:
            if self.grad_checkpointing and not torch.jit.is_scripting():
                x = checkpoint.checkpoint(stage, x)
            else:
                x = stage(x)
        x = self.avgpool(self.norm(x).flatten(1, 2).transpose(1, 2))
        return self.head(torch.flatten(x, 1))


@register_model
def swin_atto_patch2_window4_20(**kwargs):
    args = dict(img_size=20, patch_size=2, window=4, embed_dim=12, depths=(2, 2), num_heads=(2, 4))
    return SwinTransformer(**dict(args, mlp_ratio=2.0, **kwargs))


model = create_model("swin_atto_patch2_window4_20", num_classes=10, drop_path_rate=None)
