//! What a tensor is for, by the name that GGUF gives that job in every architecture.
//!
//! The names are those of llama.cpp's table `LLM_TENSOR_NAMES` in `src/llama-arch.cpp`.

/// An index into a model's tensors.
pub type TensorId = usize;

/// The kind of block that must be present to explain a tensor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// Outside the layers, read before the first one.
    Input,
    /// Outside the layers, but placed with the first one.
    Entry,
    /// Outside the layers, and copied to every device that has a layer.
    Everywhere,
    Output,
    /// Norms and other wiring between the blocks of a layer.
    Frame,
    Mixer,
    Dense,
    Experts,
}

macro_rules! roles {
    ($($family:ident { $($role:ident = $name:pat,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Role { $($($role,)*)* }

        impl Role {
            const COUNT: usize = [$($(Self::$role,)*)*].len();

            pub(super) fn named(name: &str) -> Option<(Self, Family)> {
                match name {
                    $($($name => Some((Self::$role, Family::$family)),)*)*
                    _ => None,
                }
            }
        }
    };
}

roles! {
    Input {
        TokenEmbedding = "token_embd",
        PositionEmbedding = "position_embd",
        TokenTypes = "token_types",
        PerLayerEmbedding = "per_layer_token_embd",
    }
    Entry {
        EmbeddingNorm = "token_embd_norm",
        PerLayerProjection = "per_layer_model_proj",
        PerLayerNorm = "per_layer_proj_norm",
    }
    Everywhere {
        RopeFactors = "rope_freqs" | "rope_factors_short",
        LongRopeFactors = "rope_factors_long",
    }
    Output {
        Output = "output",
        OutputNorm = "output_norm",
        Classifier = "cls",
        ClassifierNorm = "cls.norm",
        ClassifierOutput = "cls.output",
        PooledUp = "dense_2",
        PooledDown = "dense_3",
        AltUpExpand = "altup_proj",
        AltUpCollapse = "altup_unembd_proj",
        OutputStreamMix = "output_hc_fn",
        OutputStreamBase = "output_hc_base",
        OutputStreamScale = "output_hc_scale",
        OutputStreamNorm = "output_hc_norm",
        OutputStreamDown = "output_hc_down",
        OutputStreamUp = "output_hc_up",
    }
    Frame {
        MixerNorm = "attn_norm",
        SecondNorm = "attn_norm_2",
        MixerOutput = "attn_output" | "attn_o",
        NormAfterMixer = "post_attention_norm",
        NormAfterMixerSum = "attn_output_norm",
        FfnNorm = "ffn_norm",
        NormAfterFfn = "post_ffw_norm",
        NormAfterFfnSum = "layer_output_norm",
        LayerScale = "layer_output_scale",
        ResidualScale = "attn_resid_alpha" | "attn_resid_beta" | "ffn_resid_alpha" | "ffn_resid_beta",
        ExpertsNorm = "pre_ffw_norm_2" | "ffn_norm_exps",
        NormAfterDense = "post_ffw_norm_1",
        NormAfterExperts = "post_ffw_norm_2",
        PerLayerGate = "inp_gate",
        PerLayerUp = "proj",
        NormAfterPerLayer = "post_norm",
        AltUpCorrect = "altup_correct_coef",
        AltUpScale = "altup_correct_scale",
        AltUpPredict = "altup_predict_coef",
        AltUpRouter = "altup_router",
        AltUpRouterNorm = "altup_router_norm",
        LaurelDown = "laurel_l",
        LaurelUp = "laurel_r",
        LaurelNorm = "laurel_post_norm",
        MixerStreamMix = "hc_attn_fn",
        MixerStreamBase = "hc_attn_base",
        MixerStreamScale = "hc_attn_scale",
        MixerStreamNorm = "hc_attn_norm",
        MixerStreamDown = "hc_attn_down" | "hc_attn_down_inject",
        MixerStreamUp = "hc_attn_up",
        MixerStreamInject = "hc_attn_inject",
        FfnStreamMix = "hc_ffn_fn",
        FfnStreamBase = "hc_ffn_base",
        FfnStreamScale = "hc_ffn_scale",
        FfnStreamNorm = "hc_ffn_norm",
        FfnStreamDown = "hc_ffn_down" | "hc_ffn_down_inject",
        FfnStreamUp = "hc_ffn_up",
        FfnStreamInject = "hc_ffn_inject",
        NgramKey = "ple_key",
        NgramValue = "ple_value",
        NgramKeyNorm = "ple_norm_key",
        NgramQueryNorm = "ple_norm_query",
        NgramConvNorm = "ple_norm_conv",
        NgramConv = "ple_conv1d",
        PredictionJoin = "nextn.eh_proj",
        PredictionTokenNorm = "nextn.enorm",
        PredictionHiddenNorm = "nextn.hnorm",
        PredictionEmbedding = "nextn.embed_tokens",
        PredictionOutput = "nextn.shared_head_head",
        PredictionOutputNorm = "nextn.shared_head_norm",
    }
    Mixer {
        Query = "attn_q",
        Key = "attn_k",
        Value = "attn_v",
        Qkv = "attn_qkv" | "attn_qkv_gate",
        QueryNorm = "attn_q_norm",
        KeyNorm = "attn_k_norm",
        MixerGate = "attn_gate",
        MixerInnerNorm = "attn_sub_norm",
        QueryScale = "attn_ssmax" | "indexer.ssmax",
        Sinks = "attn_sinks",
        PositionBias = "attn_rel_b",
        CrossNorm = "cross_attn_norm",
        CrossQuery = "cross_attn_q",
        CrossKey = "cross_attn_k",
        CrossValue = "cross_attn_v",
        CrossOutput = "cross_attn_o",
        QueryDown = "attn_q_a",
        QueryDownNorm = "attn_q_a_norm",
        QueryUp = "attn_q_b",
        LatentDown = "attn_kv_a_mqa",
        LatentNorm = "attn_kv_a_norm",
        LatentUp = "attn_kv_b",
        KeyUp = "attn_k_b",
        ValueUp = "attn_v_b",
        JointKeyValue = "attn_kv",
        OutputDown = "attn_output_a",
        OutputUp = "attn_output_b",
        CompressorValue = "attn_compressor_kv",
        CompressorGate = "attn_compressor_gate",
        CompressorPosition = "attn_compressor_ape",
        CompressorNorm = "attn_compressor_norm",
        IndexQuery = "indexer.attn_q_b" | "indexer.q_proj",
        IndexKey = "indexer.attn_k" | "indexer.k_proj",
        IndexQueryNorm = "indexer.q_norm",
        IndexKeyNorm = "indexer.k_norm",
        IndexWeights = "indexer.proj",
        IndexCompressorValue = "indexer_compressor_kv",
        IndexCompressorGate = "indexer_compressor_gate",
        IndexCompressorPosition = "indexer_compressor_ape",
        IndexCompressorNorm = "indexer_compressor_norm",
        StateIn = "ssm_in",
        StateOut = "ssm_out",
        StateConv = "ssm_conv1d",
        StateSelect = "ssm_x",
        StateStep = "ssm_dt",
        StateDecay = "ssm_a",
        StateSkip = "ssm_d",
        StateNorm = "ssm_norm",
        StateStepNorm = "ssm_dt_norm",
        StateInputNorm = "ssm_b_norm",
        StateOutputNorm = "ssm_c_norm",
        DeltaAlpha = "ssm_alpha",
        DeltaBeta = "ssm_beta",
        DeltaBetaAlpha = "ssm_ba" | "ssm_beta_alpha",
        QueryConv = "ssm_conv1d_q",
        KeyConv = "ssm_conv1d_k",
        ValueConv = "ssm_conv1d_v",
        ForgetDown = "ssm_f_a",
        ForgetUp = "ssm_f_b",
        GateDown = "ssm_g_a" | "ssm_g" | "time_mix_g1",
        GateUp = "ssm_g_b" | "time_mix_g2",
        ConvIn = "shortconv.in_proj",
        Conv = "shortconv.conv",
        ConvOut = "shortconv.out_proj",
        TimeBlend = "time_mix_lerp_fused",
        TimeBlendShift = "time_mix_lerp_x",
        TimeBlendPart = "time_mix_lerp_w" | "time_mix_lerp_k" | "time_mix_lerp_v" | "time_mix_lerp_r" | "time_mix_lerp_g",
        TimeReceptance = "time_mix_receptance",
        TimeKey = "time_mix_key",
        TimeValue = "time_mix_value",
        TimeGate = "time_mix_gate",
        TimeOutput = "time_mix_output",
        TimeNorm = "time_mix_ln",
        TimeBase = "time_mix_w0",
        TimeDown = "time_mix_w1",
        TimeUp = "time_mix_w2",
        RateBase = "time_mix_a0",
        RateDown = "time_mix_a1",
        RateUp = "time_mix_a2",
        ValueBlendBase = "time_mix_v0",
        ValueBlendDown = "time_mix_v1",
        ValueBlendUp = "time_mix_v2",
        RemovalScale = "time_mix_k_k",
        RateScale = "time_mix_k_a",
        TimeBonus = "time_mix_r_k" | "time_mix_first",
        DecayBase = "time_mix_decay",
        DecayDown = "time_mix_decay_w1",
        DecayUp = "time_mix_decay_w2",
        ChannelBlend = "channel_mix_lerp_k",
        ChannelGateBlend = "channel_mix_lerp_r",
        ChannelUp = "channel_mix_key",
        ChannelDown = "channel_mix_value",
        ChannelGate = "channel_mix_receptance",
    }
    Dense {
        Gate = "ffn_gate",
        Up = "ffn_up",
        Down = "ffn_down",
        FfnInnerNorm = "ffn_sub_norm",
        ActivationScale = "ffn.act",
    }
    Experts {
        Router = "ffn_gate_inp",
        RouterBias = "exp_probs_b",
        MediaRouterBias = "exp_probs_b_vl",
        RouterTable = "ffn_gate_tid2eid",
        ExpertGate = "ffn_gate_exps",
        ExpertUp = "ffn_up_exps",
        ExpertGateUp = "ffn_gate_up_exps",
        ExpertDown = "ffn_down_exps",
        GroupGate = "ffn_gate_chexps",
        GroupUp = "ffn_up_chexps",
        GroupDown = "ffn_down_chexps",
        SharedGate = "ffn_gate_shexp",
        SharedUp = "ffn_up_shexp",
        SharedDown = "ffn_down_shexp",
        SharedRouter = "ffn_gate_inp_shexp",
        ExpertLatentDown = "ffn_latent_down" | "ffn_routed_down",
        ExpertLatentNorm = "ffn_pre_exp_norm" | "ffn_post_exp_norm" | "ffn_routed_norm",
        ExpertLatentUp = "ffn_latent_up" | "ffn_routed_up",
    }
}

/// The tensors of one role.
#[derive(Clone, Copy, Debug, Default)]
pub struct Param {
    pub weight: Option<TensorId>,
    pub bias: Option<TensorId>,
    pub scale: Option<TensorId>,
}

/// The tensors of one layer, or those outside the layers, by role.
#[derive(Clone, Debug)]
pub struct Parts {
    /// Into `params`, whose first is the empty one. A layer has few of the roles.
    places: [u8; Role::COUNT],
    params: Vec<Param>,
}

const _: () = assert!(Role::COUNT <= u8::MAX as usize);

impl Default for Parts {
    fn default() -> Self {
        Self { places: [0; Role::COUNT], params: vec![Param::default()] }
    }
}

impl Parts {
    pub fn has(&self, role: Role) -> bool {
        self[role].weight.is_some()
    }
}

impl std::ops::Index<Role> for Parts {
    type Output = Param;

    fn index(&self, role: Role) -> &Param {
        &self.params[usize::from(self.places[role as usize])]
    }
}

impl std::ops::IndexMut<Role> for Parts {
    fn index_mut(&mut self, role: Role) -> &mut Param {
        let place = &mut self.places[role as usize];
        if *place == 0 {
            *place = self.params.len() as u8;
            self.params.push(Param::default());
        }
        &mut self.params[usize::from(*place)]
    }
}
