"""A one-stage detector built from a table, with non-maximum suppression."""

import contextlib
import math
import warnings
from copy import deepcopy

import torch
import torch.nn as nn

CFG = {
    "nc": 3,
    "depth_multiple": 0.33,
    "width_multiple": 0.125,
    "anchors": [[4, 5, 8, 6], [10, 14, 20, 16]],
    # from, repeats, module, args
    "backbone": [
        [-1, 1, "Focus", [64, 3]],
        [-1, 1, "Conv", [128, 3, 2]],
        [-1, 6, "C3", [128]],
        [-1, 1, "Conv", [128, 3, 2]],
        [-1, 1, "SPPF", [128, 3]],
    ],
    "head": [
        [-1, 1, "nn.Upsample", ["None", 2, "nearest"]],
        [[-1, 2], 1, "Concat", [1]],
        [-1, 3, "C3", [128, False]],
        [[7, 4], 1, "Detect", ["nc", "anchors"]],
    ],
}


def autopad(k, p=None):
    return p if p is not None else k // 2 if isinstance(k, int) else [x // 2 for x in k]


class Conv(nn.Module):
    default_act = nn.SiLU()

    def __init__(self, c1, c2, k=1, s=1, p=None, g=1, act=True):
        super().__init__()
        self.conv = nn.Conv2d(c1, c2, k, s, autopad(k, p), groups=g, bias=False)
        self.bn = nn.BatchNorm2d(c2)
        self.act = self.default_act if act is True else act or nn.Identity()

    def forward(self, x):
        return self.act(self.bn(self.conv(x)))


class Focus(Conv):
    def __init__(self, c1, *a):
        Conv.__init__(self, c1 * 4, *a)

    def forward(self, x):
        return super().forward(torch.cat([x[..., i % 2 :: 2, i // 2 :: 2] for i in range(4)], 1))


class C3(nn.Module):
    def __init__(self, c1, c2, n=1, shortcut=True, e=0.5):
        super().__init__()
        c_, self.add = int(c2 * e), shortcut
        self.cv1, self.cv2 = Conv(c1, 2 * c_), Conv((2 + n) * c_, c2)
        self.m = nn.ModuleList(nn.Sequential(Conv(c_, c_), Conv(c_, c_, (3, 3))) for _ in range(n))

    def forward(self, x):
        y = list(self.cv1(x).chunk(2, 1))
        y.extend(y[-1] + m(y[-1]) if self.add else m(y[-1]) for m in self.m)
        return self.cv2(torch.cat(y, 1))


class SPPF(nn.Module):
    def __init__(self, c1, c2, k=5):
        super().__init__()
        self.cv1, self.cv2 = Conv(c1, c1 // 2), Conv(c1 * 2, c2)
        self.m = nn.MaxPool2d(kernel_size=k, stride=1, padding=k // 2)

    def forward(self, x):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            y = [self.cv1(x)]
            y.extend(self.m(y[-1]) for _ in range(3))
            return self.cv2(torch.cat(y, 1))


class Concat(nn.Module):
    def __init__(self, d=1):
        super().__init__()
        self.d = d

    def forward(self, x):
        return torch.cat(x, self.d)


class Detect(nn.Module):
    stride = None

    def __init__(self, nc, anchors, ch=()):
        super().__init__()
        self.nc, self.no, self.nl, self.na = nc, nc + 5, len(anchors), len(anchors[0]) // 2
        self.grid = [torch.empty(0)] * self.nl
        self.register_buffer("anchors", torch.tensor(anchors).float().view(self.nl, -1, 2), False)
        self.m = nn.ModuleList(nn.Conv2d(x, self.no * self.na, 1) for x in ch)

    def forward(self, x):
        z = []
        for i in range(self.nl):
            x[i] = self.m[i](x[i])
            bs, _, ny, nx = x[i].shape
            x[i] = x[i].view(bs, self.na, self.no, ny, nx).permute(0, 1, 3, 4, 2).contiguous()
            if not self.training:
                if self.grid[i].shape[2:4] != x[i].shape[2:4]:
                    yv, xv = torch.meshgrid(torch.arange(ny), torch.arange(nx), indexing="ij")
                    self.grid[i] = torch.stack((xv, yv), 2).view(1, 1, ny, nx, 2).to(x[i]) - 0.5
                y, s = x[i].sigmoid(), self.stride[i]
                y[..., 0:2] = (y[..., 0:2] * 2 + self.grid[i]) * s
                y[..., 2:4] = (y[..., 2:4] * 2) ** 2 * self.anchors[i].view(1, -1, 1, 1, 2) * s
                z.append(y.view(bs, -1, self.no))
        return x if self.training else (torch.cat(z, 1), x)


def parse_model(d, ch):
    nc, anchors, gd, gw = (d[k] for k in "nc anchors depth_multiple width_multiple".split())
    layers, save, names = [], [], {"nc": nc, "anchors": anchors, "None": None}
    for i, (f, n, m, args) in enumerate(d["backbone"] + d["head"]):
        m = getattr(nn, m[3:]) if "nn." in m else globals()[m]
        for j, a in enumerate(args):
            with contextlib.suppress(KeyError):
                args[j] = names[a] if isinstance(a, str) else a
        if m in {Conv, Focus, C3, SPPF}:
            c2 = math.ceil(args[0] * gw / 8) * 8
            args = [ch[f], c2, *args[1:]]
            if m is C3:
                args.insert(2, max(round(n * gd), 1))
        elif m is Detect:
            args.append([ch[x] for x in f])
        else:
            c2 = sum(ch[x] for x in f) if m is Concat else ch[f]
        m_ = m(*args)
        m_.i, m_.f, m_.type = i, f, str(m)[8:-2].replace("__main__.", "")
        m_.np = sum(x.numel() for x in m_.parameters())
        save.extend(x % i for x in ([f] if isinstance(f, int) else f) if x != -1)
        layers.append(m_)
        ch = (ch if i else []) + [c2]
    return nn.Sequential(*layers), sorted(save)


def nms(boxes, scores, thres):
    area, order, keep = (boxes[:, 2:] - boxes[:, :2]).prod(1), scores.argsort(descending=True), []
    while order.numel():
        i, order = order[0], order[1:]
        keep.append(i.item())
        lt, rb = (
            torch.max(boxes[i, :2], boxes[order, :2]),
            torch.min(boxes[i, 2:], boxes[order, 2:]),
        )
        inter = (rb - lt).clamp_(0).prod(1)
        order = order[inter / (area[i] + area[order] - inter) <= thres]
    return torch.tensor(keep, dtype=torch.long)


class Model(nn.Module):
    def __init__(self, cfg=CFG, ch=3):
        super().__init__()
        self.model, self.save = parse_model(deepcopy(cfg), [ch])
        m, s = self.model[-1], 32
        m.stride = torch.tensor([s / x.shape[-2] for x in self.forward(torch.zeros(1, ch, s, s))])
        m.anchors /= m.stride.view(-1, 1, 1)
        for m in self.modules():
            if type(m) is nn.BatchNorm2d:
                m.eps, m.momentum = 1e-3, 0.03
            elif type(m) in [nn.ReLU, nn.SiLU]:
                m.inplace = True

    def forward(self, x):
        y = []
        for m in self.model:
            if m.f != -1:
                x = y[m.f] if isinstance(m.f, int) else [x if j == -1 else y[j] for j in m.f]
            x = m(x)
            y.append(x if m.i in self.save else None)
        return x

    def detect(self, im, conf_thres=0.4, iou_thres=0.3, max_det=30):
        pred = self(im)[0]
        xc, out = pred[..., 4] > conf_thres, [torch.zeros((0, 6))] * pred.shape[0]
        for xi, x in enumerate(pred):
            x = x[xc[xi]]
            if not x.shape[0]:
                continue
            x[:, 5:] *= x[:, 4:5]
            box = torch.cat((x[:, :2] - x[:, 2:4] / 2, x[:, :2] + x[:, 2:4] / 2), 1)
            conf, j = x[:, 5:].max(1, keepdim=True)
            x = torch.cat((box, conf, j.float()), 1)[conf.view(-1) > conf_thres]
            out[xi] = x[nms(x[:, :4] + x[:, 5:6] * 256, x[:, 4], iou_thres)[:max_det]]
        return out


model = Model()
