"""The layers, under the module paths that PyTorch gives them."""

from torch.nn._lazy import lazy_exports

_TOPICS = {
    "module": "Module",
    "container": "Sequential ModuleList ModuleDict ParameterList ParameterDict",
    "linear": "Identity Linear Bilinear",
    "conv": "Conv1d Conv2d Conv3d ConvTranspose1d ConvTranspose2d ConvTranspose3d",
    "batchnorm": "BatchNorm1d BatchNorm2d BatchNorm3d SyncBatchNorm",
    "instancenorm": "InstanceNorm1d InstanceNorm2d InstanceNorm3d",
    "normalization": "LayerNorm GroupNorm RMSNorm LocalResponseNorm",
    "pooling": """MaxPool1d MaxPool2d MaxPool3d AvgPool1d AvgPool2d AvgPool3d LPPool1d LPPool2d
        LPPool3d AdaptiveMaxPool1d AdaptiveMaxPool2d AdaptiveMaxPool3d AdaptiveAvgPool1d
        AdaptiveAvgPool2d AdaptiveAvgPool3d MaxUnpool1d MaxUnpool2d MaxUnpool3d""",
    "padding": """ConstantPad1d ConstantPad2d ConstantPad3d ZeroPad1d ZeroPad2d ZeroPad3d
        ReflectionPad1d ReflectionPad2d ReflectionPad3d ReplicationPad1d ReplicationPad2d
        ReplicationPad3d CircularPad1d CircularPad2d CircularPad3d""",
    "upsampling": "Upsample UpsamplingNearest2d UpsamplingBilinear2d",
    "activation": """ReLU ReLU6 LeakyReLU PReLU RReLU Threshold Hardtanh Hardsigmoid Hardswish ELU
        CELU SELU GELU SiLU Mish GLU Sigmoid LogSigmoid Tanh Softplus Softsign Softshrink
        Hardshrink Tanhshrink Softmax Softmin Softmax2d LogSoftmax""",
    "dropout": "Dropout Dropout1d Dropout2d Dropout3d AlphaDropout FeatureAlphaDropout",
    "sparse": "Embedding EmbeddingBag",
    "rnn": "RNNBase RNN LSTM GRU RNNCellBase RNNCell LSTMCell GRUCell",
    "attention": "MultiheadAttention",
    "transformer": """Transformer TransformerEncoder TransformerDecoder TransformerEncoderLayer
        TransformerDecoderLayer""",
    "flatten": "Flatten Unflatten",
    "pixelshuffle": "PixelShuffle PixelUnshuffle ChannelShuffle",
    "fold": "Fold Unfold",
    "distance": "CosineSimilarity PairwiseDistance",
    "loss": """L1Loss MSELoss SmoothL1Loss HuberLoss NLLLoss CrossEntropyLoss BCELoss
        BCEWithLogitsLoss KLDivLoss PoissonNLLLoss SoftMarginLoss MultiLabelSoftMarginLoss
        MultiMarginLoss MarginRankingLoss HingeEmbeddingLoss CosineEmbeddingLoss
        TripletMarginLoss MultiLabelMarginLoss CTCLoss""",
}

__getattr__ = lazy_exports("torch.nn.modules", _TOPICS)
