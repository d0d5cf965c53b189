"""A denoising U-Net and its DDIM sampler, tersely."""

import math
from collections import namedtuple
from functools import partial, wraps

import torch
import torch.nn.functional as F
from torch import einsum, nn

Prediction = namedtuple("Prediction", ["noise", "x_start"])


def exists(x):
    return x is not None


def default(val, d):
    return val if exists(val) else d() if callable(d) else d


def cast_tuple(t, length=1):
    return t if isinstance(t, tuple) else ((t,) * length)


def identity(t, *args, **kwargs):
    return t


def extract(a, t, x_shape):
    b, *_ = t.shape
    return a.gather(-1, t).reshape(b, *((1,) * (len(x_shape) - 1)))


def eval_decorator(fn):
    @wraps(fn)
    def inner(self, *args, **kwargs):
        was_training = self.training
        self.eval()
        out = fn(self, *args, **kwargs)
        self.train(was_training)
        return out

    return inner


def Upsample(dim, dim_out=None):
    conv = nn.Conv2d(dim, default(dim_out, dim), 3, padding=1)
    return nn.Sequential(nn.Upsample(scale_factor=2, mode="nearest"), conv)


def Downsample(dim, dim_out=None):
    return nn.Sequential(nn.PixelUnshuffle(2), nn.Conv2d(dim * 4, default(dim_out, dim), 1))


class Lambda(nn.Module):
    def __init__(self, fn):
        super().__init__()
        self.fn = fn

    def forward(self, x, **kwargs):
        return self.fn(x, **kwargs)


def sinusoidal(t, dim, theta=10000):
    half = dim // 2
    emb = torch.exp(torch.arange(half, device=t.device) * -(math.log(theta) / (half - 1)))
    emb = t[:, None] * emb[None, :]
    return torch.cat((emb.sin(), emb.cos()), dim=-1)


class StandardizedConv2d(nn.Conv2d):
    def forward(self, x):
        eps = 1e-5 if x.dtype == torch.float32 else 1e-3
        var, mean = torch.var_mean(self.weight, dim=(1, 2, 3), unbiased=False, keepdim=True)
        weight = (self.weight - mean) * (var + eps).rsqrt()
        return F.conv2d(x, weight, self.bias, self.stride, self.padding, self.dilation, self.groups)


class ResnetBlock(nn.Module):
    def __init__(self, dim, dim_out, *, time_dim=None, groups=2):
        super().__init__()
        self.mlp = nn.Sequential(nn.SiLU(), nn.Linear(time_dim, dim_out * 2)) if time_dim else None
        self.proj = StandardizedConv2d(dim, dim_out, 3, padding=1)
        self.norm = nn.GroupNorm(groups, dim_out)
        self.res_conv = nn.Conv2d(dim, dim_out, 1) if dim != dim_out else nn.Identity()

    def forward(self, x, t=None):
        h = self.norm(self.proj(x))
        if all(map(exists, (self.mlp, t))):
            scale, shift = self.mlp(t)[..., None, None].chunk(2, dim=1)
            h = h * (scale + 1) + shift
        return F.silu(h, inplace=True) + self.res_conv(x)


class Attention(nn.Module):
    def __init__(self, dim, heads=2, dim_head=4, linear=False):
        super().__init__()
        self.scale, self.heads, self.linear = dim_head**-0.5, heads, linear
        self.g = nn.Parameter(torch.ones(1, dim, 1, 1))
        self.to_qkv = nn.Conv2d(dim, heads * dim_head * 3, 1, bias=False)
        self.to_out = nn.Conv2d(heads * dim_head, dim, 1)

    def forward(self, x):
        b, c, h, w = x.shape
        qkv = self.to_qkv(F.normalize(x, dim=1) * self.g * c**0.5).chunk(3, dim=1)
        q, k, v = map(lambda t: t.reshape(b, self.heads, -1, h * w), qkv)
        if self.linear:
            context = einsum("b h d n, b h e n -> b h d e", k.softmax(dim=-1), v)
            out = einsum("... d e, ... d n -> ... e n", context, q.softmax(dim=-2) * self.scale)
        else:
            sim = einsum("b h d i, b h d j -> b h i j", q, k) * self.scale
            sim = sim - sim.amax(dim=-1, keepdim=True).detach()
            out = einsum("b h i j, b h d j -> b h d i", sim.softmax(dim=-1), v)
        return self.to_out(out.reshape(b, -1, h, w))


class Unet(nn.Module):
    def __init__(self, dim, dim_mults=(1, 2), channels=2, full_attn=(False, True)):
        super().__init__()
        dims = [dim, *map(lambda m: dim * m, dim_mults)]
        stages = list(zip(dims[:-1], dims[1:], cast_tuple(full_attn, len(dim_mults))))
        block = partial(ResnetBlock, time_dim=dim * 2)
        self.init_conv = nn.Conv2d(channels, dim, 5, padding="same")
        self.time_mlp = nn.Sequential(
            Lambda(partial(sinusoidal, dim=dim)), nn.Linear(dim, dim * 2), nn.GELU()
        )
        self.downs, self.ups = nn.ModuleList([]), nn.ModuleList([])
        for ind, (d_in, d_out, full) in enumerate(stages):
            down = Downsample if ind < len(stages) - 1 else partial(nn.Conv2d, kernel_size=1)
            layers = [block(d_in, d_in), Attention(d_in, linear=not full), down(d_in, d_out)]
            self.downs.append(nn.ModuleList(layers))
        self.mid = block(dims[-1], dims[-1])
        for ind, (d_in, d_out, full) in enumerate(reversed(stages)):
            up = Upsample if ind < len(stages) - 1 else partial(nn.Conv2d, kernel_size=1)
            layers = [
                block(d_out + d_in, d_out),
                Attention(d_out, linear=not full),
                up(d_out, d_in),
            ]
            self.ups.append(nn.ModuleList(layers))
        self.final_conv = nn.Conv2d(dim * 2, channels, 1)

    @property
    def downsample_factor(self):
        return 2 ** (len(self.downs) - 1)

    def forward(self, x, time):
        assert all([d % self.downsample_factor == 0 for d in x.shape[-2:]]), f"bad size {x.shape}"
        x = self.init_conv(x)
        t, h = self.time_mlp(time), [x.clone()]
        for block, attn, down in self.downs:
            x = block(x, t)
            h.append(x := attn(x) + x)
            x = down(x)
        x = self.mid(x, t)
        for block, attn, up in self.ups:
            x = block(torch.cat((x, h.pop()), dim=1), t)
            x = up(attn(x) + x)
        return self.final_conv(torch.cat((x, h.pop()), dim=1))


def cosine_beta_schedule(timesteps, s=0.008):
    t = torch.linspace(0, timesteps, timesteps + 1, dtype=torch.float64) / timesteps
    alphas = torch.cos((t + s) / (1 + s) * math.pi * 0.5) ** 2
    return torch.clip(1 - alphas[1:] / alphas[:-1], 0, 0.2)


class Diffusion(nn.Module):
    def __init__(self, net, *, timesteps=40, sampling_timesteps=None):
        super().__init__()
        self.net, self.timesteps = net, timesteps
        self.sampling_timesteps = default(sampling_timesteps, lambda: timesteps)
        register = lambda name, val: self.register_buffer(name, val.to(torch.float32), False)
        alphas_cumprod = torch.cumprod(1.0 - cosine_beta_schedule(timesteps), dim=0)
        register("alphas_cumprod", alphas_cumprod)
        register("sqrt_recip", torch.sqrt(1.0 / alphas_cumprod))
        register("sqrt_recipm1", torch.sqrt(1.0 / alphas_cumprod - 1))

    @property
    def device(self):
        return next(self.parameters()).device

    def forward(self, x, t, clip=False):
        maybe_clip = partial(torch.clamp, min=-1.0, max=1.0) if clip else identity
        a, b = (extract(c, t, x.shape) for c in (self.sqrt_recip, self.sqrt_recipm1))
        x_start = maybe_clip(a * x - b * self.net(x, t))
        return Prediction((a * x - x_start) / b, x_start)

    @torch.no_grad()
    @eval_decorator
    def sample(self, img):
        times = torch.linspace(-1, self.timesteps - 1, steps=self.sampling_timesteps + 1)
        times = list(reversed(times.int().tolist()))
        imgs = [img]
        for time, time_next in zip(times[:-1], times[1:]):
            cond = torch.full((img.shape[0],), time, device=self.device, dtype=torch.long)
            noise, img, *_ = self(img, cond, clip=True)
            if time_next >= 0:
                alpha = self.alphas_cumprod[time_next]
                img = img * alpha.sqrt() + (1 - alpha).sqrt() * noise
            imgs.append(img)
        return (torch.stack(imgs, dim=1) + 1) * 0.5


model = Diffusion(Unet(8), sampling_timesteps=4)
