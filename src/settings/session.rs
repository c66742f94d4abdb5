//! What the window had open, and what the user had chosen for each model.

use serde::{Deserialize, Serialize};

use crate::hardware::stored::StoredMachine;
use crate::settings::stored::StoredSettings;
use crate::store::{StoredFile, take_change};

const MOST_MODELS: usize = 100;
const USUAL_SIZE: [f32; 2] = [1280.0, 820.0];
pub const LEAST_SIZE: [f32; 2] = [900.0, 560.0];
/// Graphics drivers refuse much larger surfaces, and a display may have two pixels to a point.
const LONGEST_SIDE: f32 = 4096.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Session {
    /// Width and height, in the system's points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<[f32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open: Option<ModelSource>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compared: Option<ComparedScenario>,
    /// The latest comes first.
    pub models: Vec<ModelChoices>,
}

/// How to open a model again. Both fields are as they would be typed, and a link has neither credentials nor a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelSource {
    pub source: String,
    /// The quant that was chosen, where `source` is a repository or folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quant: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StoredCompanion {
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scale: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelChoices {
    /// The same for all quants of one model.
    pub model: String,
    pub settings: StoredSettings,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub companions: Vec<StoredCompanion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ComparedScenario {
    pub model: ModelSource,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub companions: Vec<StoredCompanion>,
    pub settings: StoredSettings,
    pub machine: StoredMachine,
}

impl StoredFile for Session {
    const FILE: &'static str = "session.ron";
    const VERSION: u32 = 1;
}

impl Session {
    /// Without NaN, which never equals itself and so would be saved again and again.
    pub fn sensible(&self) -> Self {
        let mut session = Self { window: self.window.map(|_| self.window_size()), ..self.clone() };
        let compared = session.compared.iter_mut().map(|it| &mut it.companions);
        for companion in session.models.iter_mut().map(|it| &mut it.companions).chain(compared).flatten() {
            companion.scale.take_if(|scale| !scale.is_finite());
        }
        session
    }

    /// The usual size, where the stored one could not be a window's.
    pub fn window_size(&self) -> [f32; 2] {
        let is_possible = |size: &[f32; 2]| size.iter().all(|side| (100.0..=LONGEST_SIDE).contains(side));
        let [width, height] = self.window.filter(is_possible).unwrap_or(USUAL_SIZE);
        [width.max(LEAST_SIZE[0]), height.max(LEAST_SIZE[1])]
    }

    pub fn choices_for(&self, model: &str) -> Option<&ModelChoices> {
        self.models.iter().find(|choices| choices.model == model)
    }

    pub fn put_first(&mut self, choices: ModelChoices) {
        self.models.retain(|earlier| earlier.model != choices.model);
        self.models.insert(0, choices);
        self.models.truncate(MOST_MODELS);
    }

    /// Takes over only what differs between `before` and `after`, so that another window's changes stay.
    pub fn take_changes(&mut self, before: &Self, after: &Self) {
        take_change(&mut self.window, &before.window, &after.window);
        take_change(&mut self.open, &before.open, &after.open);
        take_change(&mut self.compared, &before.compared, &after.compared);
        for (place, new) in after.models.iter().enumerate().rev() {
            let old = before.choices_for(&new.model);
            if place > 0 && old == Some(new) {
                continue;
            }
            let mut merged = self.choices_for(&new.model).unwrap_or(new).clone();
            let (settings, companions) = old.map(|it| (it.settings.clone(), it.companions.clone())).unwrap_or_default();
            merged.settings.merge_changes(&settings, &new.settings);
            take_change(&mut merged.companions, &companions, &new.companions);
            self.put_first(merged);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_impossible_size_gives_the_usual_one() {
        let size = |window| Session { window: Some(window), ..Session::default() }.window_size();
        for nonsense in [[0.0, 0.0], [-5.0, 700.0], [f32::NAN, 700.0], [1e9, 700.0], [1000.0, f32::INFINITY]] {
            assert_eq!(size(nonsense), USUAL_SIZE);
        }
        assert_eq!((size([1024.0, 640.0]), size([300.0, 700.0])), ([1024.0, 640.0], [900.0, 700.0]));
    }

    #[test]
    fn any_session_comes_back_as_it_was_kept() {
        let (folder, mut rng) = (tempfile::tempdir().expect("a folder"), fastrand::Rng::with_seed(9));
        let (store, mut session) = (crate::store::Store::at(folder.path()), Session::default());
        for _ in 0..10 {
            let source: String = (0..8).map(|_| rng.char(..)).collect();
            let companions = vec![StoredCompanion { source: source.clone(), scale: rng.bool().then(|| rng.f64()) }];
            session.put_first(ModelChoices { model: source.clone(), settings: StoredSettings::default(), companions });
            session.window = Some([rng.f32() * LONGEST_SIDE, LEAST_SIZE[1]]);
            session.open = Some(ModelSource { quant: rng.bool().then(|| source.clone()), source });
            store.update(|kept| *kept = session.clone()).expect("it is kept");
            assert_eq!(store.load().ok(), Some(session.clone()));
        }
    }

    #[test]
    fn the_model_that_was_used_longest_ago_is_forgotten() {
        let mut session = Session::default();
        for number in (0..MOST_MODELS).chain([0, MOST_MODELS]) {
            let (settings, companions) = Default::default();
            session.put_first(ModelChoices { model: number.to_string(), settings, companions });
        }
        assert_eq!(session.models.len(), MOST_MODELS);
        assert!(session.choices_for("0").is_some() && session.choices_for("1").is_none());
    }
}
