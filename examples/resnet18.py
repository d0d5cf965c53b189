"""ResNet-18, from a photograph of any size to its five likeliest ImageNet classes.

braze run examples/resnet18.py cat.npy --weights resnet18.safetensors

The weights are the model.safetensors of timm/resnet18.a1_in1k; see docs/examples.md.
"""

import torch
import torch.nn.functional as F
from torch import nn

# From the checkpoint's config.json.
SIZE = 224
CROP_FRACTION = 0.95
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


def preprocess(photo):
    """Turns uint8 [height, width, RGB] into a normalised batch of one centre crop."""
    if photo.dtype != torch.uint8 or photo.dim() != 3 or photo.size(2) != 3:
        raise ValueError(f"expected uint8 [height, width, 3], got {photo.dtype} {photo.shape}")
    height, width, _ = photo.shape
    shorter, side = min(height, width), int(SIZE / CROP_FRACTION)
    height, width = side * height // shorter, side * width // shorter
    x = photo.permute(2, 0, 1).unsqueeze(0) / 255
    x = F.interpolate(x, (height, width), mode="bicubic", antialias=True).clamp(0, 1)
    top, left = round((height - SIZE) / 2), round((width - SIZE) / 2)
    x = x[..., top : top + SIZE, left : left + SIZE]
    return (x - torch.tensor(MEAN).view(3, 1, 1)) / torch.tensor(STD).view(3, 1, 1)


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Identity()
        if stride != 1:
            self.downsample = nn.Sequential(
                nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs)
            )

    def forward(self, x):
        y = F.relu(self.bn1(self.conv1(x)))
        return F.relu(self.bn2(self.conv2(y)) + self.downsample(x))


class ResNet18(nn.Module):
    def __init__(self, classes=1000):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128, stride=2), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256, stride=2), Block(256, 256))
        self.layer4 = nn.Sequential(Block(256, 512, stride=2), Block(512, 512))
        self.fc = nn.Linear(512, classes)

    def network(self, batch):
        x = F.relu(self.bn1(self.conv1(batch)))
        x = F.max_pool2d(x, 3, stride=2, padding=1)
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.fc(x.mean(dim=(2, 3)))

    def logits(self, photo):
        return self.network(preprocess(photo))[0]

    def forward(self, photo):
        probabilities, classes = self.logits(photo).softmax(dim=0).topk(5)
        return {"classes": classes, "probabilities": probabilities}


model = ResNet18()
