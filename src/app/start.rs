//! The app as it starts on the user's own computer.

use super::App;
use super::installed::InstalledList;
use super::panels::{HardwarePanel, KeptMenu};
use super::preferences::Remembering;
use super::shelf::Shelf;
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
        app.resume_from(ctx, &Store::of_user());
        app
    }

    /// Without this, an app made [`with_machine`](Self::with_machine) forgets its settings and lists when it closes.
    pub fn resume_from(&mut self, ctx: &egui::Context, store: &Store) {
        self.top_bar.recent = Shelf::read(store);
        self.profiles = KeptMenu::read(store);
        self.tabs.samplers.presets = KeptMenu::read(store);
        self.remembering = Remembering::read(store);
        let last = &self.remembering.latest;
        last.apply_looks(ctx);
        self.command_bar.shell = last.shell;
        self.state.settings.clone_from(last.settings.settings());
        if let Some(machine) = &last.machine {
            self.state.machine = machine.into();
            self.state.machine.ram.assume_kind();
            self.hardware.leave_machine_alone();
        }
    }

    /// Without this, an app made [`with_machine`](Self::with_machine) detects nothing and keeps no hardware.
    pub fn find_hardware(
        &mut self,
        ctx: &egui::Context,
        store: Store,
        find: impl FnOnce() -> Findings + Send + 'static,
    ) {
        self.hardware = HardwarePanel::start(ctx, &mut self.state.machine, &store, find);
    }
}
