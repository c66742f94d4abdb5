//! The app as it starts on the user's own computer.

use super::App;
use super::installed::InstalledList;
use super::panels::HardwarePanel;
use crate::hardware::{self, Machine, catalogue};
use crate::source::installed::Environment;
use crate::store::Store;

const EXAMPLE_GPU: &str = "GeForce RTX 4070";

impl App {
    /// Starts with this computer's RAM and an example GPU.
    pub fn new(ctx: &egui::Context) -> Self {
        let device = catalogue::find(catalogue::gpus(), EXAMPLE_GPU).ok();
        let example = device.and_then(|device| Some(device.to_gpu(device.largest_memory()?)));
        let machine = Machine { ram: hardware::installed_ram(), gpus: example.iter().cloned().collect() };
        let installed = InstalledList::new(Environment::of_user(), Store::of_user());
        Self { hardware: HardwarePanel::with_example(example), installed, ..Self::with_machine(ctx, machine) }
    }
}
