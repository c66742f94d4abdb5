//! The menus of named profiles and sampler presets.

use egui::{Label, Ui};

use crate::app::kit::{self, NameBox, Picked};
use crate::app::shelf::Shelf;
use crate::loader::Settings;
use crate::loader::kept::{Preset, Presets, Profile, Profiles, StoredSettings};
use crate::store::{Entry, Kept, Named, Store};
use crate::text::abridged_list;

/// A file of entries that are made from the settings, and can be brought back into them.
pub trait KeptSettings: Kept {
    type Entry: Entry + Clone + PartialEq;
    const BUTTON: &'static str;
    const NAME_BOX: &'static str;
    const HELP: &'static str;

    fn entries(&mut self) -> &mut Named<Self::Entry>;
    fn entry(name: String, settings: &Settings) -> Self::Entry;
    fn apply(entry: &Self::Entry, settings: &mut Settings);
}

impl KeptSettings for Profiles {
    type Entry = Profile;
    const BUTTON: &'static str = "Profiles…";
    const NAME_BOX: &'static str = "Profile name";
    const HELP: &'static str = "A profile keeps the loader and all of its settings, for any model.";

    fn entries(&mut self) -> &mut Named<Profile> {
        &mut self.profiles
    }

    fn entry(name: String, settings: &Settings) -> Profile {
        Profile { name, settings: StoredSettings::of(settings) }
    }

    fn apply(profile: &Profile, settings: &mut Settings) {
        settings.clone_from(profile.settings.settings());
    }
}

impl KeptSettings for Presets {
    type Entry = Preset;
    const BUTTON: &'static str = "My presets…";
    const NAME_BOX: &'static str = "Preset name";
    const HELP: &'static str = "A preset keeps the samplers that you changed, for any model and loader.";

    fn entries(&mut self) -> &mut Named<Preset> {
        &mut self.presets
    }

    fn entry(name: String, settings: &Settings) -> Preset {
        Preset::of(name, settings)
    }

    fn apply(preset: &Preset, settings: &mut Settings) {
        preset.apply(settings);
    }
}

#[derive(Default)]
pub struct KeptMenu<T> {
    pub shelf: Shelf<T>,
    name: NameBox,
}

impl<T: KeptSettings> KeptMenu<T> {
    pub fn read(store: &Store) -> Self {
        Self { shelf: Shelf::read(store), name: NameBox::default() }
    }

    /// Returns whether an entry was applied.
    pub fn ui(&mut self, ui: &mut Ui, settings: &mut Settings) -> bool {
        let button = ui.button(T::BUTTON);
        if button.clicked() {
            self.name = NameBox::default();
            self.shelf.reread();
        }
        kit::form_menu(&button, |ui| self.contents_ui(ui, settings)).unwrap_or(false)
    }

    fn contents_ui(&mut self, ui: &mut Ui, settings: &mut Settings) -> bool {
        // A menu would justify the text.
        ui.vertical(|ui| ui.add(Label::new(kit::note(T::HELP)).wrap()));
        let describe = |entry: &T::Entry| {
            let mut held = Settings::of(settings.loader());
            T::apply(entry, &mut held);
            let values: Vec<_> = held.chosen().iter().map(|(it, value)| format!("{}: {value}", it.label)).collect();
            let summary = format!("{}. {}", held.loader().name, abridged_list(&values, 8));
            (T::entry(entry.name().to_owned(), settings) == *entry, summary)
        };
        match kit::named_list(ui, self.shelf.content.entries(), describe) {
            Some(Picked::Chosen(entry)) => {
                T::apply(&entry, settings);
                ui.close();
                return true;
            }
            Some(Picked::Deleted(name)) => self.shelf.change(|kept| kept.entries().forget(&name)),
            None => {}
        }
        if let Some(name) = self.name.ui(ui, T::NAME_BOX, "A name for those shown", self.shelf.content.entries()) {
            self.shelf.change(|kept| kept.entries().keep(T::entry(name, settings)));
            ui.close();
        }
        false
    }
}
