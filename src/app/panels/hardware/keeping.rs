//! The user's devices and machines, as their files last held them.

use crate::app::shelf::Shelf;
use crate::hardware::catalogue::Device;
use crate::hardware::kept::{Machines, OwnDevices, StoredMachine};
use crate::hardware::{Catalogue, Machine};
use crate::store::{Named, Store};

#[derive(Default)]
pub struct Keeping {
    devices: Shelf<OwnDevices>,
    pub catalogue: Catalogue,
    pub machines: Shelf<Machines>,
}

impl Keeping {
    pub fn read(store: &Store) -> Self {
        let devices: Shelf<OwnDevices> = Shelf::read(store);
        Self { catalogue: devices.content.clone().into(), devices, machines: Shelf::read(store) }
    }

    pub fn reread(&mut self) {
        self.machines.reread();
        self.devices.reread();
        self.catalogue = self.devices.content.clone().into();
    }

    pub fn change_devices(&mut self, change: impl FnOnce(&mut Named<Device>)) {
        self.devices.change(|own| change(&mut own.devices));
        self.catalogue = self.devices.content.clone().into();
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        self.devices.problem.iter().chain(&self.machines.problem)
    }

    pub fn name_of(&self, machine: &Machine) -> Option<&str> {
        let stored = StoredMachine::from(machine);
        self.machines.content.machines.iter().find(|kept| kept.machine == stored).map(|kept| kept.name.as_str())
    }
}
