//! The kinds of block that layers are made of.

use super::Parts;

#[derive(Clone, Debug)]
pub struct Layer {
    pub parts: Parts,
    pub attention: Option<Attention>,
    pub recurrent: Option<Recurrent>,
    pub has_dense: bool,
    pub experts: Option<Experts>,
    /// Elements of convolution history for hashed n-gram embeddings, per sequence.
    pub ngram_history: u64,
}

#[derive(Clone, Debug)]
pub struct Attention {
    pub kind: AttentionKind,
    pub heads: u64,
    pub kv_heads: u64,
    /// The size of one head's key and value as they are cached.
    pub key_size: u64,
    pub value_size: u64,
    pub window: Option<u64>,
    /// The earlier layer whose cache this one reads, having none of its own.
    pub shares_cache_of: Option<usize>,
    pub indexer: Option<Indexer>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttentionKind {
    Standard,
    /// Keys and values are expanded from a latent vector, and cached expanded.
    ExpandedLatent {
        rope_size: u64,
    },
    /// The latent vector is cached, and serves as both key and value.
    Latent {
        rope_size: u64,
    },
    /// A window of joint keys and values, and one summary for every `ratio` tokens before it (0 for none).
    Compressed {
        ratio: u64,
    },
}

/// Picks the cached tokens that are worth attending to.
#[derive(Clone, Copy, Debug)]
pub struct Indexer {
    pub key_size: u64,
    pub top_k: u64,
    /// It scores pools of this many tokens.
    pub pool: u64,
    /// Otherwise the layer reuses the last indexer's choice.
    pub is_own: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Recurrent {
    pub kind: RecurrentKind,
    /// Elements of recent inputs kept per sequence, for the convolution or token shift.
    pub history: u64,
    /// Elements of state per sequence.
    pub state: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecurrentKind {
    /// Mamba, whose step size is a projection of the convolved input.
    SelectiveScan {
        inner: u64,
        state_size: u64,
    },
    /// Mamba 2, with a step size per head.
    MultiHeadScan {
        inner: u64,
        state_size: u64,
        heads: u64,
        groups: u64,
    },
    /// A gated delta net; `keys` and `values` are the widths over all heads.
    DeltaNet {
        keys: u64,
        values: u64,
    },
    /// A delta net with a gate per channel and a convolution per projection.
    ChannelDeltaNet,
    Convolution,
    Rwkv,
    /// Attention without a softmax, which needs only a running sum.
    LinearAttention,
}

#[derive(Clone, Copy, Debug)]
pub struct Experts {
    pub count: u64,
    pub used: u64,
    /// The router first picks among groups of experts.
    pub grouped: bool,
    /// The chosen experts' shares are made to add up to one.
    pub normalizes: bool,
    /// They are then multiplied by a constant.
    pub scales: bool,
}

impl Attention {
    pub fn caches_values(&self) -> bool {
        matches!(self.kind, AttentionKind::Standard | AttentionKind::ExpandedLatent { .. })
    }
}

impl Layer {
    pub fn has_mixer(&self) -> bool {
        self.attention.is_some() || self.recurrent.is_some()
    }

    pub fn block_names(&self) -> impl Iterator<Item = &'static str> {
        let attention = self.attention.as_ref().map(|attention| match attention.kind {
            _ if attention.shares_cache_of.is_some() => "attention on a shared cache",
            AttentionKind::Compressed { .. } => "compressed attention",
            _ if attention.indexer.is_some() => "sparse attention",
            AttentionKind::Latent { .. } | AttentionKind::ExpandedLatent { .. } => "latent attention",
            AttentionKind::Standard if attention.window.is_some() => "windowed attention",
            AttentionKind::Standard => "full attention",
        });
        let recurrent = self.recurrent.map(|recurrent| match recurrent.kind {
            RecurrentKind::SelectiveScan { .. } | RecurrentKind::MultiHeadScan { .. } => "state space",
            RecurrentKind::DeltaNet { .. } | RecurrentKind::ChannelDeltaNet => "delta net",
            RecurrentKind::Convolution => "convolution",
            RecurrentKind::Rwkv => "RWKV",
            RecurrentKind::LinearAttention => "linear attention",
        });
        [attention, recurrent, self.has_dense.then_some("feed-forward"), self.experts.map(|_| "experts")]
            .into_iter()
            .flatten()
    }
}
