//! (workload, settings, machine) to an [`Estimate`]. Pure: no I/O, and quick enough to follow a slider.

mod llamacpp;
mod overhead;
mod pairing;
mod refusal;
mod replay;
mod result;
pub mod speed;
mod verdict;
mod workload;

pub use llamacpp::{Footprint, Footprints, with_rpc_servers};
pub use refusal::Refusal;
pub use result::{Component, DeviceKind, DeviceUse, Estimate, HOST, LayerPlace, Usage};
pub use verdict::{Outcome, Verdict};
pub use workload::{Companion, Workload};

use crate::hardware::Machine;
use crate::loader::Settings;

pub fn estimate(workload: &Workload, settings: &Settings, machine: &Machine) -> Result<Estimate, Refusal> {
    llamacpp::estimate(workload, settings, machine)
}
