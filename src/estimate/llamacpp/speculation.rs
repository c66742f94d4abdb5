//! Drafting tokens ahead: with a second model, with the model's own prediction layers, or from n-grams.
//!
//! Mirrors `common_base_params_to_speculative`, `common_speculative_n_max` and `common_speculative_are_compatible` in
//! `common/speculative.cpp`. The copies of recurrent state mirror `common_params_speculative::need_n_rs_seq` in
//! `common/common.h`.

use super::activity;
use super::instance::Loaded;
use super::run::Run;
use crate::estimate::speed::Activity;
use crate::estimate::{CompanionRole, Refusal, Usage, Workload};
use crate::hardware::Machine;
use crate::model::{Model, Network, Role};
use crate::settings::{SettingId, Settings, key};
use crate::warning::{Warning, WarningCode};

/// A draft may have this many tokens more or fewer than the model.
const VOCABULARY_SLACK: u64 = 128;
/// The default length of a draft from the n-gram maps.
const NGRAM_TOKENS: u64 = 48;

/// Each setting of the draft, and the main setting that it stands in for.
const CACHE_SETTINGS: [(SettingId, SettingId); 2] =
    [(SettingId::DraftCacheTypeK, SettingId::CacheTypeK), (SettingId::DraftCacheTypeV, SettingId::CacheTypeV)];
const PLACEMENT_SETTINGS: [(SettingId, SettingId); 4] = [
    (SettingId::DraftGpuLayers, SettingId::GpuLayers),
    (SettingId::DraftOverrideTensor, SettingId::OverrideTensor),
    (SettingId::DraftCpuMoe, SettingId::CpuMoe),
    (SettingId::DraftNCpuMoe, SettingId::NCpuMoe),
];

pub struct Speculation<'a> {
    draft: Option<&'a Model>,
    /// Where a draft is given but no kind of speculation. Without one the runtime would load the draft and not use it.
    pub implied_kind: Option<&'static str>,
    /// The most tokens that are drafted at a time.
    tokens: u64,
    uses_prediction_layers: bool,
    /// Of those, the ones that a model writes one by one in every round. Other kinds draft only now and then.
    timed_tokens: u64,
    /// Rejected tokens are taken back from copies of the recurrent state, not from checkpoints.
    rollbacks: u64,
}

impl<'a> Speculation<'a> {
    pub fn resolve(workload: &'a Workload, settings: &Settings) -> Result<Self, Refusal> {
        let draft = workload.companions_in(CompanionRole::Draft).next();
        let drafted = settings.count(key::DRAFT_TOKENS).unwrap_or(0);
        let implied_kind = draft.and_then(Model::network).filter(|_| !settings.is_set(key::SPEC_TYPE));
        let implied_kind = implied_kind.map(|network| if can_predict(network) { "draft-mtp" } else { "draft-simple" });
        let mut speculation =
            Self { draft, implied_kind, tokens: 0, timed_tokens: 0, uses_prediction_layers: false, rollbacks: 0 };
        for kind in settings.items(key::SPEC_TYPE).chain(implied_kind) {
            let (tokens, rollbacks) = match kind {
                "none" => (0, 0),
                "draft-simple" => (drafted, 0),
                "draft-mtp" | "draft-eagle3" | "draft-dflash" | "draft-dspark" => (drafted, drafted),
                "ngram-simple" | "ngram-map-k" | "ngram-map-k4v" => (NGRAM_TOKENS, 0),
                "ngram-mod" => (settings.count(key::NGRAM_MOD_TOKENS).unwrap_or(0), 0),
                "ngram-cache" => (8, 0),
                _ => {
                    return Err(Refusal::new(format!(
                        "\"{kind}\" is no kind of speculation, such as draft-mtp or ngram-mod."
                    ))
                    .unset(key::SPEC_TYPE));
                }
            };
            speculation.tokens = speculation.tokens.max(tokens);
            speculation.rollbacks = speculation.rollbacks.max(rollbacks);
            speculation.uses_prediction_layers |= kind == "draft-mtp";
            if matches!(kind, "draft-simple" | "draft-mtp") {
                speculation.timed_tokens = drafted;
            }
        }
        Ok(speculation)
    }

    pub fn is_on(&self) -> bool {
        self.tokens > 0
    }

    /// The main model checks every drafted token, so it needs more logits and perhaps more state.
    pub fn main_run(&self, network: &Network, settings: &Settings, machine: &Machine) -> Result<Run, Refusal> {
        let mut run = Run::resolve(network, settings, machine)?;
        run.max_outputs = run.max_outputs.max(run.batch.min(run.slots * (1 + self.tokens)));
        run.rollbacks = if network.quirks.rolls_back { self.rollbacks } else { 0 };
        run.loads_prediction_layers = self.uses_prediction_layers && can_predict(network);
        Ok(run)
    }

    /// `None` where nothing but the main model is loaded. `of_main` learns what a drafted token costs.
    pub fn usage(
        &self,
        main: &Loaded,
        settings: &Settings,
        machine: &Machine,
        of_main: Option<&mut Activity>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Option<Vec<Usage>>, Refusal> {
        let draft = self.draft.and_then(|draft| Some((draft, draft.network()?)));
        if draft.is_none() && !self.uses_prediction_layers {
            return Ok(None);
        }
        let network = draft.map_or(main.network, |(_, network)| network);
        if self.uses_prediction_layers && !can_predict(network) {
            return Err(Refusal::new("This model has no prediction layers that llama.cpp can draft with.")
                .unset(key::SPEC_TYPE));
        }
        let mut run = Run::resolve(network, &self.draft_settings(settings, &main.run), machine).map_err(for_draft)?;
        (run.loads_prediction_layers, run.is_dry) = (self.uses_prediction_layers, main.run.is_dry);
        let time = |draft: &dyn Fn() -> Activity| {
            if let Some(of_main) = of_main.filter(|_| self.timed_tokens > 0) {
                of_main.draft_with(draft(), self.timed_tokens);
            }
        };
        let Some((draft, _)) = draft else {
            time(&|| activity::of_prediction(main, machine));
            return Ok(Some(main.prediction_instance(&run, &vec![0; main.device_count]).by_device));
        };
        warnings.extend(
            draft.warnings.iter().map(|it| Warning { message: format!("Draft model: {}", it.message), ..it.clone() }),
        );
        let is_compatible = shares_vocabulary(network, main.network);
        if !is_compatible {
            let message = "The draft model's vocabulary differs from the model's. llama.cpp loads it but cannot draft with it; choose a draft of the same family.";
            warnings.push(Warning::new(WarningCode::DraftVocabulary, message));
        }
        let loaded = Loaded::new(network, draft.tensors(), run, main.device_count).map_err(for_draft)?;
        let instance = if self.uses_prediction_layers {
            loaded.prediction_instance(&loaded.run, &loaded.weights())
        } else {
            loaded.main_instance(&[])
        };
        match (is_compatible, self.uses_prediction_layers) {
            (true, true) => time(&|| activity::of_prediction(&loaded, machine)),
            (true, false) => time(&|| activity::activity(&loaded, &instance, false, machine)),
            (false, _) => {}
        }
        Ok(Some(instance.by_device))
    }

    fn draft_settings(&self, settings: &Settings, main: &Run) -> Settings {
        let mut draft = settings.with_count(key::CONTEXT, main.context());
        let placement = if self.draft.is_some() { &PLACEMENT_SETTINGS[..] } else { &[] };
        for &(draft_id, id) in CACHE_SETTINGS.iter().chain(placement) {
            draft.set_value(id, settings.joined_value(draft_id));
        }
        let main_only = [SettingId::Embeddings, SettingId::Reranking, SettingId::MoeCacheMib];
        for id in main_only.into_iter().chain(self.draft.map(|_| SettingId::NCpuFfn)) {
            draft.unset(id);
        }
        if let Some(tokens) = settings.count(key::DRAFT_MICRO_BATCH) {
            draft.set_count(key::MICRO_BATCH, tokens);
        }
        if let Some(devices) = settings.joined_value(key::DRAFT_DEVICES).filter(|_| self.draft.is_some()) {
            if devices.items().count() == 1 {
                draft.unset(key::SPLIT_MODE);
            }
            draft.set_text(key::DEVICES, devices.to_string());
        }
        draft
    }
}

fn can_predict(network: &Network) -> bool {
    let first = network.layers.get(network.main_layers().len());
    network.quirks.drafts && first.is_some_and(|layer| layer.parts.has(Role::PredictionJoin))
}

/// The same refusal, about the draft's own setting.
fn for_draft(refusal: Refusal) -> Refusal {
    let others = [(SettingId::DraftDevices, SettingId::Devices), (SettingId::DraftMicroBatch, SettingId::MicroBatch)];
    let own = |id| CACHE_SETTINGS.iter().chain(&PLACEMENT_SETTINGS).chain(&others).find(|(_, main)| *main == id);
    let nearest = refusal.nearest.map(|(id, value)| (own(id).map_or(id, |(draft, _)| *draft), value));
    Refusal { reason: format!("For the draft: {}", refusal.reason), nearest, loader: None }
}

pub fn shares_vocabulary(draft: &Network, target: &Network) -> bool {
    draft.vocabulary.abs_diff(target.vocabulary) <= VOCABULARY_SLACK
}
