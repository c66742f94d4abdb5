//! What becomes of files that have been read: which one opens, which join it, and what the user is told or offered.

use std::path::Path;
use std::sync::Arc;

use super::opener::{Opened, Purpose};
use super::state::State;
use super::worker::Job;
use crate::estimate::Workload;
use crate::loader::CompanionRole;
use crate::model::Model;
use crate::open;
use crate::source::Reading;

const MAX_LISTED_PROJECTORS: usize = 3;

pub struct Notice {
    pub text: String,
    pub is_problem: bool,
    pub offer: Option<Offer>,
}

pub enum Offer {
    Projector(Arc<Model>),
    /// The earlier model, with the new one as its draft.
    Draft(Workload),
}

#[derive(Default)]
pub struct Arrivals {
    pub notices: Vec<Notice>,
    projector_search: Option<Job<Option<Arc<Model>>>>,
}

impl Arrivals {
    /// An image model or else the largest model opens, so that the order of the files does not matter.
    pub fn receive(&mut self, ctx: &egui::Context, state: &mut State, models: Vec<Model>, opened: &Opened) {
        let mut models: Vec<Arc<Model>> = models.into_iter().map(Arc::new).collect();
        models.sort_by_key(|model| (model.denoiser().is_some(), model.is_runnable(), model.tensor_bytes()));
        let Some(largest) = models.last() else { return };
        self.notices.clear();
        let earlier = state.workload().cloned();
        let is_its_encoder = |earlier: &Workload| {
            earlier.model.denoiser().is_some()
                && largest.denoiser().is_none()
                && earlier.clone().attach(Arc::clone(largest), None).is_ok()
        };
        let opens =
            opened.purpose == Purpose::Open && largest.is_runnable() && !earlier.as_ref().is_some_and(is_its_encoder);
        let kept = earlier.clone().filter(|earlier| !opens && earlier.model.is_runnable());
        let is_new = kept.is_none();
        let Some(mut workload) = kept.or_else(|| models.pop().map(Workload::new)) else { return };
        if let Some(earlier) = earlier.filter(|_| is_new) {
            self.carry_over(earlier, &mut workload);
            // Whoever opens a whole repository is choosing a quant.
            self.notices.retain(|it| opened.listing.is_none() || !matches!(it.offer, Some(Offer::Draft(_))));
        }
        for model in models.into_iter().rev() {
            self.attach(&mut workload, model);
        }
        if is_new && workload.model.network().is_some() {
            self.look_for_projector(ctx, &workload, opened);
        }
        if state.show(workload) {
            self.tell("Multi-token prediction is now off, as this model has no prediction layers.".into(), false);
        }
    }

    pub fn accept(&mut self, state: &mut State, offer: Offer) {
        match (offer, state.workload().cloned()) {
            (Offer::Projector(projector), Some(mut workload)) => {
                self.attach(&mut workload, projector);
                state.show(workload);
            }
            (Offer::Draft(workload), _) => {
                *self = Self::default();
                state.show(workload);
            }
            (Offer::Projector(_), None) => {}
        }
    }

    pub fn poll(&mut self, state: &State) {
        let Some(found) = self.projector_search.as_mut().and_then(Job::take) else { return };
        self.projector_search = None;
        if let Some(projector) = found.ok().flatten().filter(|_| !state.workload().is_some_and(has_projector)) {
            let text = format!("The projector {} lies beside this model.", projector.file_name());
            self.notices.push(Notice { text, is_problem: false, offer: Some(Offer::Projector(projector)) });
        }
    }

    fn attach(&mut self, workload: &mut Workload, model: Arc<Model>) {
        let name = model.file_name().to_owned();
        match workload.attach(model, None) {
            // The list of parts shows it, and a notice for each of several would push the answer down.
            Ok(CompanionRole::Part(_)) => {}
            Ok(role) => self.tell(format!("{} added: {name}", role.label()), false),
            Err(refusal) => self.tell(refusal.reason, true),
        }
    }

    fn carry_over(&mut self, mut earlier: Workload, workload: &mut Workload) {
        let new = Arc::clone(&workload.model);
        if !new.is_runnable() {
            return;
        }
        // A companion that came before any model was shown on its own.
        if !earlier.model.is_runnable() {
            return self.attach(workload, earlier.model);
        }
        for companion in earlier.companions().iter().filter(|companion| companion.model.location != new.location) {
            if let Err(refusal) = workload.attach(Arc::clone(&companion.model), companion.scale) {
                self.tell(format!("{} removed. {}", companion.role.label(), refusal.reason), true);
            }
        }
        let is_smaller = earlier.model.network().is_some() && new.parameters() < earlier.model.parameters();
        if is_smaller && earlier.attach(new, None).is_ok() {
            let text = format!("Was this meant as a draft for {}?", earlier.model.name());
            self.notices.push(Notice { text, is_problem: false, offer: Some(Offer::Draft(earlier)) });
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

    pub fn tell(&mut self, text: String, is_problem: bool) {
        self.notices.push(Notice { text, is_problem, offer: None });
    }
}

fn has_projector(workload: &Workload) -> bool {
    workload.companions_in(CompanionRole::Projector).next().is_some()
}
