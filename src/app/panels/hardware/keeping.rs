//! The user's devices and machines, as their files last held them.

use crate::hardware::catalogue::Device;
use crate::hardware::kept::{Machines, Named, OwnDevices, StoredMachine};
use crate::hardware::{Catalogue, Machine};
use crate::store::{Kept, Store};

#[derive(Default)]
pub struct Keeping {
    store: Store,
    pub catalogue: Catalogue,
    pub machines: Machines,
    pub errors: Vec<String>,
}

impl Keeping {
    pub fn read(store: Store) -> Self {
        let mut keeping = Self { store, ..Self::default() };
        keeping.reread();
        keeping
    }

    /// Takes up what an editor or another window has changed.
    pub fn reread(&mut self) {
        self.errors.clear();
        self.catalogue = self.load::<OwnDevices>().into();
        self.machines = self.load();
    }

    pub fn change_devices(&mut self, change: impl FnOnce(&mut Named<Device>)) {
        self.change(|own: &mut OwnDevices| change(&mut own.devices));
    }

    pub fn change<T: Kept>(&mut self, change: impl FnOnce(&mut T)) {
        let outcome = self.store.update(change);
        self.reread();
        if let Err(error) = outcome {
            self.errors = vec![format!("Nothing was kept: {error}.")];
        }
    }

    pub fn name_of(&self, machine: &Machine) -> Option<&str> {
        let stored = StoredMachine::from(machine);
        self.machines.machines.iter().find(|kept| kept.machine == stored).map(|kept| kept.name.as_str())
    }

    fn load<T: Kept>(&mut self) -> T {
        self.store.load().unwrap_or_else(|error| {
            self.errors.push(format!("{error}."));
            T::default()
        })
    }
}
