//! One stored file as the window last saw it, with what went wrong there.

use crate::store::{Kept, Store};

#[derive(Default)]
pub struct Shelf<T> {
    /// `None` keeps things only for as long as the window is open.
    store: Option<Store>,
    pub content: T,
    pub problem: Option<String>,
}

impl<T: Kept> Shelf<T> {
    pub fn read(store: &Store) -> Self {
        let mut shelf = Self { store: Some(store.clone()), ..Self::default() };
        shelf.reread();
        shelf
    }

    /// Takes up what an editor or another window has changed.
    pub fn reread(&mut self) {
        let Some(loaded) = self.store.as_ref().map(Store::load) else { return };
        self.problem = loaded.as_ref().err().map(|error| format!("{error}."));
        self.content = loaded.unwrap_or_default();
    }

    pub fn change(&mut self, change: impl FnOnce(&mut T)) {
        let Some(store) = &self.store else { return change(&mut self.content) };
        let outcome = store.update(change);
        self.reread();
        self.problem = match outcome {
            Ok(damage) => damage.map(|damage| format!("{damage}, and has been started afresh.")),
            Err(error) => Some(format!("Nothing was kept: {error}.")),
        };
    }
}
