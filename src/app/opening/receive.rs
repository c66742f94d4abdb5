//! What becomes of files that have been read: which one opens, which join it, and what the user is told or offered.

use std::path::Path;
use std::sync::Arc;

use super::{Opened, Purpose};
use crate::app::jobs::Job;
use crate::app::state::{Offer, Page, Quants, State, Tab};
use crate::estimate::{CompanionRole, Workload, shares_vocabulary};
use crate::model::Model;
use crate::open;
use crate::source::Reading;

const MAX_LISTED_PROJECTORS: usize = 3;

impl State {
    pub(in crate::app) fn receive(&mut self, ctx: &egui::Context, mut opened: Opened) {
        if let Some(note) = opened.note {
            return self.notices.tell(note, false);
        }
        // After a failure, the list that was clicked in stays.
        let has_models = !opened.models.is_empty();
        if opened.error.is_none() || has_models || opened.pasted.is_some() {
            self.show_page(Page::Model);
        }
        let earlier = self.workload().map(|workload| Arc::clone(&workload.model));
        self.receive_models(ctx, std::mem::take(&mut opened.models), &opened);
        let is_quant_chosen = opened.pasted.is_some() || opened.pins.is_some();
        if let Some(pins) = opened.pins.filter(|_| has_models) {
            self.settings = pins;
        }
        if let Some(pasted) = opened.pasted {
            pasted.apply(self);
        }
        let model = self.workload().map(|workload| Arc::clone(&workload.model));
        let is_open = |location: &String| model.as_ref().is_some_and(|it| it.location == *location && it.is_runnable());
        for (_, recent) in opened.recent.into_iter().filter(|(location, _)| is_open(location)) {
            model.iter().for_each(|it| self.memory.note_source(it, recent.source.clone(), opened.listing.is_some()));
            self.files.recent.change(move |list| list.add(recent.clone()));
        }
        let new_model = model.filter(|model| !earlier.is_some_and(|earlier| Arc::ptr_eq(&earlier, model)));
        if let Some((listing, model)) = opened.listing.zip(new_model) {
            self.quants = Some(Quants::start(ctx, listing, model, opened.reading));
            if !is_quant_chosen {
                self.tabs.show(Tab::Quants);
            }
        }
        match opened.preset.map(|yaml| self.take_preset(&yaml)) {
            Some(Ok(outcome)) => {
                self.presets_dropped += 1;
                self.notices.tell(outcome, false);
            }
            Some(Err(error)) => self.notices.tell(format!("The preset is not taken: {error}."), true),
            None => {}
        }
        if let Some(measurement) = opened.measurement {
            self.tabs.for_model.exl2_request.measurement = Some(Arc::new(measurement));
            self.tabs.for_model.exl2_request.is_exl3 = false;
            self.tabs.show(Tab::Exl2);
        }
        if let Some(log) = opened.log {
            self.take_build(&log);
            self.check.show(log);
            self.tabs.show(Tab::Check);
            if self.answer.is_none() {
                self.notices.tell("The log is read. Open its model to compare the two.".to_owned(), false);
            }
        }
    }

    /// An image model or else the largest model opens, so that the order of the files does not matter.
    fn receive_models(&mut self, ctx: &egui::Context, models: Vec<Model>, opened: &Opened) {
        let mut models: Vec<Arc<Model>> = models.into_iter().map(Arc::new).collect();
        models.sort_by_key(|model| (model.denoiser().is_some(), model.is_runnable(), model.tensor_bytes()));
        let Some(largest) = models.last() else { return };
        self.notices.clear_those_about_the_model();
        let earlier = self.workload().cloned();
        let is_its_encoder = |earlier: &Workload| {
            earlier.model.denoiser().is_some()
                && largest.denoiser().is_none()
                && earlier.clone().attach(Arc::clone(largest), None).is_ok()
        };
        let opens =
            opened.purpose == Purpose::Open && largest.is_runnable() && !earlier.as_ref().is_some_and(is_its_encoder);
        let staying = earlier.clone().filter(|earlier| !opens && earlier.model.is_runnable());
        let is_new = staying.is_none();
        let Some(mut workload) = staying.or_else(|| models.pop().map(Workload::new)) else { return };
        if is_new {
            self.bring_back_companions(&mut workload, opened);
        }
        if let Some(earlier) = earlier.filter(|_| is_new) {
            // Whoever opens a whole repository is choosing a quant, and whoever opens a suggestion a model.
            let may_be_draft = opened.listing.is_none() && opened.pins.is_none();
            self.carry_over(earlier, &mut workload, may_be_draft);
        }
        for model in models.into_iter().rev() {
            self.attach(&mut workload, model);
        }
        if is_new && workload.model.network().is_some() {
            self.look_for_projector(ctx, &workload, opened);
        }
        self.show(workload);
    }

    pub(in crate::app) fn accept(&mut self, offer: Offer) {
        match (offer, self.workload().cloned()) {
            (Offer::Projector(projector), Some(mut workload)) => {
                self.attach(&mut workload, projector);
                self.show(workload);
            }
            (Offer::Draft(workload), _) => {
                self.clear_model_notices();
                self.show(workload);
            }
            (Offer::Projector(_), None) => {}
        }
    }

    pub(in crate::app) fn offer_projector(&mut self, projector: Arc<Model>) {
        if !self.workload().is_some_and(has_projector) {
            let text = format!("The projector {} lies beside this model.", projector.file_name());
            self.notices.offer(text, Offer::Projector(projector));
        }
    }

    /// Also stops the search that could add one.
    pub(in crate::app) fn clear_model_notices(&mut self) {
        self.notices.clear_those_about_the_model();
        self.projector_search = None;
    }

    fn attach(&mut self, workload: &mut Workload, model: Arc<Model>) {
        let name = model.file_name().to_owned();
        match workload.attach(model, None) {
            // The list of parts shows it, and a notice for each of several would push the answer down.
            Ok(CompanionRole::Part(_)) => {}
            Ok(role) => self.notices.tell(format!("{} added: {name}", role.label()), false),
            Err(refusal) => self.notices.tell(refusal.reason, true),
        }
    }

    fn bring_back_companions(&mut self, workload: &mut Workload, opened: &Opened) {
        for earlier in opened.earlier_companions.iter().cloned() {
            if let Err(why) = earlier.and_then(|(model, scale)| workload.attach(model, scale).map_err(|it| it.reason)) {
                self.notices.tell(format!("A companion from last time is left out: {why}"), false);
            }
        }
    }

    fn carry_over(&mut self, mut earlier: Workload, workload: &mut Workload, may_be_draft: bool) {
        let new = Arc::clone(&workload.model);
        if !new.is_runnable() {
            return;
        }
        // A companion that came before any model was shown on its own.
        if !earlier.model.is_runnable() {
            return self.attach(workload, earlier.model);
        }
        // A draft only gains time if it is much lighter than its target.
        let is_smaller =
            new.parameters() <= earlier.model.parameters() / 2 && new.tensor_bytes() < earlier.model.tensor_bytes();
        let networks = new.network().zip(earlier.model.network());
        let is_related = networks.is_some_and(|(draft, target)| shares_vocabulary(draft, target));
        if may_be_draft && is_smaller && is_related && earlier.attach(new, None).is_ok() {
            let text = format!("Was this meant as a draft for {}?", earlier.model.name());
            self.notices.offer(text, Offer::Draft(earlier));
        }
    }

    fn look_for_projector(&mut self, ctx: &egui::Context, workload: &Workload, opened: &Opened) {
        let mut trial = workload.clone();
        let mut listed = opened.listing.as_ref().map(|listing| listing.projectors.clone()).unwrap_or_default();
        listed.sort_by_key(|file| file.bytes);
        let reading = opened.reading.clone();
        self.projector_search = (!has_projector(workload)).then(|| {
            Job::start(ctx, move |cancel| {
                let location = trial.model.location.clone();
                let reading = Reading { cancel: cancel.clone(), ..reading };
                let listed = listed.iter().take(MAX_LISTED_PROJECTORS);
                let listed = listed.filter_map(|file| open::open_with(&file.source, &reading).ok());
                let found = open::projectors_beside(Path::new(&location)).chain(listed);
                let found = found.take_while(|_| !cancel.is_requested());
                found.map(Arc::new).find(|projector| trial.attach(Arc::clone(projector), None).is_ok())
            })
        });
    }
}

fn has_projector(workload: &Workload) -> bool {
    workload.companions_in(CompanionRole::Projector).next().is_some()
}
