//! What the window remembers: its size, the open model, each model's pins and companions, and the compared scenario.

use std::collections::HashMap;

use super::State;
use crate::app::jobs::{Job, take_finished};
use crate::app::opening::again::{read_compared, typed_source};
use crate::estimate::{Estimate, Workload};
use crate::frontend::objection;
use crate::model::Model;
use crate::plan::Scenario;
use crate::settings::Settings;
use crate::settings::session::{ComparedScenario, ModelChoices, ModelSource, StoredCompanion};
use crate::settings::stored::StoredSettings;

#[derive(Default)]
pub struct Memory {
    /// The [identity](Model::identity) of the model that the settings are for.
    pub(super) model: Option<String>,
    /// How each model of this window is opened again, by its location.
    sources: HashMap<String, ModelSource>,
    /// As last recorded. What is stored stays until this window pins or unpins something.
    compared: Option<ComparedScenario>,
    reading_compared: Option<Job<Result<(Scenario, Estimate), String>>>,
    /// As last seen.
    size: Option<[f32; 2]>,
}

impl Memory {
    /// `is_listed` says that `source` is a repository or folder of quants.
    pub fn note_source(&mut self, model: &Model, source: String, is_listed: bool) {
        let quant = is_listed.then(|| typed_source(model)).flatten();
        self.sources.insert(model.location.clone(), ModelSource { source, quant });
    }

    /// `quant` takes the place of `earlier`, and so its pins too.
    pub(super) fn note_quant(&mut self, earlier: &Model, quant: &Model) {
        self.model = Some(quant.identity());
        if let Some(stored) = self.source_of(earlier) {
            self.note_source(quant, stored.source, stored.quant.is_some());
        }
    }

    fn source_of(&mut self, model: &Model) -> Option<ModelSource> {
        if !self.sources.contains_key(&model.location) {
            self.note_source(model, typed_source(model)?, false);
        }
        self.sources.get(&model.location).cloned()
    }

    fn companions_of(&mut self, workload: &Workload) -> Vec<StoredCompanion> {
        let stored = workload.companions().iter().filter_map(|companion| {
            let ModelSource { source, quant } = self.source_of(&companion.model)?;
            Some(StoredCompanion { source: quant.unwrap_or(source), scale: companion.scale })
        });
        stored.collect()
    }

    fn stored_scenario(&mut self, Scenario { workload, settings, machine }: &Scenario) -> Option<ComparedScenario> {
        let model = self.source_of(&workload.model).filter(|_| machine.ram.bytes > 0)?;
        let (companions, settings) = (self.companions_of(workload), StoredSettings::of_all(settings));
        Some(ComparedScenario { model, companions, settings, machine: machine.into() })
    }
}

impl State {
    /// Starts to read the scenario that the last window compared with.
    pub(in crate::app) fn resume_comparing(&mut self, ctx: &egui::Context) {
        let reading = self.opening.connection.clone();
        let start = |stored| Job::start(ctx, move |_| read_compared(&stored, &reading));
        self.memory.reading_compared = self.files.next_session.compared.clone().map(start);
    }

    pub(in crate::app) fn poll_memory(&mut self) {
        match take_finished(&mut self.memory.reading_compared) {
            Some(Ok(Ok(compared))) => {
                self.tabs.compared.get_or_insert(compared);
                self.may_have_changed = true;
            }
            Some(Ok(Err(why))) => self.notices.tell(format!("The scenario to compare with was not read: {why}"), false),
            Some(Err(_)) | None => {}
        }
    }

    /// The pins that `model` opens with: its own from last time, or else those that suit any model.
    pub(super) fn pins_for(&self, model: &Model) -> Settings {
        let present = self.remembered_settings().pins();
        let is_for_no_model = self.memory.model.is_none();
        // Settings that were pasted or loaded before any model are meant for the next one.
        let is_given = is_for_no_model && StoredSettings::of(&present) != self.files.settings_at_start;
        match self.files.next_session.choices_for(&model.identity()).filter(|_| !is_given) {
            Some(choices) => {
                let mut own = choices.settings.with_secrets_of(&present);
                if objection(present.loader(), model, &present).is_none() {
                    own.set_loader(present.loader());
                }
                own
            }
            None if is_for_no_model => present,
            None => present.for_any_model(),
        }
    }

    /// Notes the inputs for the next start. What is set on a tried machine is left out.
    pub(super) fn remember_inputs(&mut self) {
        let own = self.trial.as_ref().map_or(&self.settings, |trial| &trial.own_settings);
        let mut settings = self.under_chosen_loader(own);
        let Self { answer, memory, files, .. } = self;
        let session = &mut files.next_session;
        if let Some(workload) = answer.as_ref().map(|it| &it.scenario.workload).filter(|it| it.model.is_runnable()) {
            session.open = memory.source_of(&workload.model);
            let (model, companions) = (workload.model.identity(), memory.companions_of(workload));
            session.put_first(ModelChoices { model, settings: StoredSettings::of(&settings), companions });
        }
        if memory.model.is_some() {
            settings = settings.for_any_model();
        }
        files.next_preferences.settings = StoredSettings::of(&settings);
        let compared = self.tabs.compared.as_ref().and_then(|(scenario, _)| memory.stored_scenario(scenario));
        if compared != memory.compared {
            session.compared.clone_from(&compared);
            memory.compared = compared;
        }
        if self.opening.session != *session {
            self.opening.session.clone_from(session);
        }
    }

    /// Only a size that the window has been changed to, and not that of the whole screen.
    pub(in crate::app) fn remember_size(&mut self, ctx: &egui::Context) {
        let size = (ctx.content_rect().size() * ctx.zoom_factor()).round().into();
        let fills_screen = ctx.input(|it| [it.viewport().maximized, it.viewport().fullscreen].contains(&Some(true)));
        if self.memory.size.replace(size).is_some_and(|earlier| earlier != size) && !fills_screen {
            self.files.next_session.window = Some(size);
        }
    }
}
