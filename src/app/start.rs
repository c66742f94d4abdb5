//! The app as it starts on the user's own computer.

use super::App;
use super::installed::InstalledList;
use super::panels::HardwarePanel;
use crate::hardware::detect::Findings;
use crate::hardware::{self, Machine};
use crate::source::installed::Environment;
use crate::store::Store;

impl App {
    /// Starts with this computer's RAM. Its GPUs follow when the drivers have answered.
    pub fn new(ctx: &egui::Context) -> Self {
        let mut app = Self::with_machine(ctx, Machine { ram: hardware::installed_ram(), gpus: Vec::new() });
        app.installed = InstalledList::new(Environment::of_user(), Store::of_user());
        app.find_hardware(ctx, Store::of_user(), Findings::of_this_computer);
        app
    }

    /// Without this, an app made [`with_machine`](Self::with_machine) detects nothing and keeps no hardware.
    pub fn find_hardware(
        &mut self,
        ctx: &egui::Context,
        store: Store,
        find: impl FnOnce() -> Findings + Send + 'static,
    ) {
        self.hardware = HardwarePanel::start(ctx, &mut self.state.machine, store, find);
    }
}
