//! Everything that is loaded together.

use std::sync::Arc;

use super::{Refusal, pairing};
use crate::hardware::Machine;
use crate::model::diffusion::{Denoiser, Slot};
use crate::model::{Model, Network};
use crate::settings::{Needs, Setting, Settings, key};

const MAX_COMPANIONS: usize = 64;

#[derive(Clone, Debug)]
pub struct Workload {
    pub model: Arc<Model>,
    companions: Vec<Companion>,
}

#[derive(Clone, Debug)]
pub struct Companion {
    pub role: CompanionRole,
    pub model: Arc<Model>,
    /// How strongly an adapter or control vector applies, where the user said.
    pub scale: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompanionRole {
    Projector,
    Draft,
    Adapter,
    ControlVector,
    /// Of an image model.
    Part(Slot),
}

impl CompanionRole {
    pub fn label(self) -> &'static str {
        match self {
            Self::Projector => "Projector",
            Self::Draft => "Draft model",
            Self::Adapter => "LoRA adapter",
            Self::ControlVector => "Control vector",
            Self::Part(slot) => slot.label(),
        }
    }

    pub fn may_repeat(self) -> bool {
        matches!(self, Self::Adapter | Self::ControlVector | Self::Part(Slot::Lora))
    }
}

impl Workload {
    pub fn new(model: impl Into<Arc<Model>>) -> Self {
        Self { model: model.into(), companions: Vec::new() }
    }

    pub fn companions(&self) -> &[Companion] {
        &self.companions
    }

    /// A projector that is packed into the model's file counts too, unless another is attached.
    pub fn companions_in(&self, role: CompanionRole) -> impl Iterator<Item = &Model> {
        let attached = self.companions.iter().filter(move |it| it.role == role).map(|it| &it.model);
        let is_packed = role == CompanionRole::Projector && attached.clone().next().is_none();
        attached.chain(self.model.packed_projector().filter(|_| is_packed)).map(|model| &**model)
    }

    /// Its kind gives its role; a language model is a draft. It replaces itself, or the one in a sole role.
    pub fn attach(&mut self, model: impl Into<Arc<Model>>, scale: Option<f64>) -> Result<CompanionRole, Refusal> {
        let model = model.into();
        if self.model.packed_projector().is_some() && pairing::is_same_file(&self.model, &model) {
            self.companions.retain(|old| old.role != CompanionRole::Projector);
            return Ok(CompanionRole::Projector);
        }
        let role = pairing::role_beside(&self.model, &model)?;
        let is_sole = !role.may_repeat();
        self.companions.retain(|old| old.role != role || !(is_sole || old.model.location == model.location));
        if self.companions.len() >= MAX_COMPANIONS {
            return Err(Refusal::new(format!(
                "A model can have at most {MAX_COMPANIONS} companions. Remove one first."
            )));
        }
        self.companions.push(Companion { role, model, scale });
        Ok(role)
    }

    pub fn detach(&mut self, index: usize) {
        self.companions.remove(index);
    }

    /// Whether `setting` means anything here. One that is set always does, so that it can be unset again.
    pub fn is_affected_by(&self, setting: &Setting, settings: &Settings, machine: &Machine) -> bool {
        let network = self.model.network();
        let has = |role| self.companions_in(role).next().is_some();
        let has_gpu = !machine.gpus.is_empty();
        settings.is_set(setting.id)
            || match setting.needs {
                None => true,
                Some(Needs::Gpu) => has_gpu,
                Some(Needs::SeveralGpus) => machine.gpus.len() > 1,
                Some(Needs::Experts) => has_gpu && network.is_some_and(Network::has_experts),
                Some(Needs::Window) => network.is_some_and(Network::has_window),
                Some(Needs::SetSlots) => settings.is_set(key::SLOTS),
                Some(Needs::RuntimeFit) => super::is_runtime_fit_on(settings),
                Some(Needs::Projector) => has(CompanionRole::Projector),
                Some(Needs::DynamicTemperature) => settings.is_on(key::DYNAMIC_TEMPERATURE),
                Some(Needs::Video) => self.model.denoiser().is_some_and(Denoiser::is_video),
                Some(Needs::Convolutions) => {
                    self.model.denoiser().is_some_and(|it| it.transformer().is_none())
                        || has(CompanionRole::Part(Slot::Upscaler))
                }
                Some(Needs::ControlNet) => has_gpu && has(CompanionRole::Part(Slot::ControlNet)),
                Some(Needs::Upscaler) => has(CompanionRole::Part(Slot::Upscaler)),
                Some(Needs::Tiling) => settings.is_on(key::VAE_TILING),
                Some(Needs::Hires) => settings.is_on(key::HIRES),
                Some(Needs::Given | Needs::Uncounted) => false,
                Some(Needs::Draft) => has(CompanionRole::Draft) || settings.is_set(key::SPEC_TYPE),
            }
    }
}

/// Models never change once read, and are too large to compare in every frame.
impl PartialEq for Workload {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model) && self.companions == other.companions
    }
}

impl PartialEq for Companion {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.model, &other.model) && self.scale == other.scale
    }
}
