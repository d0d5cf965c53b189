"""The layers as functions. Each topic is loaded when one of its names is first used."""

from torch.nn._lazy import lazy_exports

# The underscores keep a topic's name apart from its functions' names.
_TOPICS = {
    "_linear": "linear bilinear",
    "_convolution": "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d",
    "_activation": """relu relu_ relu6 leaky_relu leaky_relu_ prelu rrelu threshold threshold_
        hardtanh hardtanh_ hardsigmoid hardswish elu elu_ celu celu_ selu selu_ gelu silu mish glu
        sigmoid logsigmoid tanh softplus softsign softshrink hardshrink tanhshrink softmax softmin
        log_softmax gumbel_softmax""",
    "_normalization": """batch_norm instance_norm layer_norm group_norm rms_norm normalize
        local_response_norm""",
    "_pooling": """max_pool1d max_pool2d max_pool3d max_pool1d_with_indices max_pool2d_with_indices
        max_pool3d_with_indices avg_pool1d avg_pool2d avg_pool3d lp_pool1d lp_pool2d lp_pool3d
        max_unpool1d max_unpool2d max_unpool3d""",
    "_adaptive_pooling": """adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d
        adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d""",
    "_padding": "pad",
    "_rearranging": "pixel_shuffle pixel_unshuffle channel_shuffle unfold fold",
    "_interpolation": "interpolate upsample upsample_nearest upsample_bilinear",
    "_sampling": "grid_sample affine_grid",
    "_dropout": "dropout dropout1d dropout2d dropout3d alpha_dropout feature_alpha_dropout",
    "_embedding": "embedding embedding_bag one_hot",
    "_attention": "scaled_dot_product_attention multi_head_attention_forward",
    "_distance": "cosine_similarity pairwise_distance pdist",
    "_loss": """nll_loss cross_entropy binary_cross_entropy binary_cross_entropy_with_logits kl_div
        poisson_nll_loss l1_loss mse_loss smooth_l1_loss huber_loss""",
    "_margin_loss": """soft_margin_loss multilabel_soft_margin_loss multi_margin_loss
        multilabel_margin_loss margin_ranking_loss hinge_embedding_loss cosine_embedding_loss
        triplet_margin_loss""",
    "_ctc": "ctc_loss",
}

__getattr__ = lazy_exports("torch.nn.functional", _TOPICS)
