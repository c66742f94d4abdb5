//! The engines: (workload, settings, machine) to an [`Estimate`].
//!
//! Pure: no I/O, and quick enough to follow a slider.

mod backend;
mod draft_notes;
mod engine;
mod exllama;
mod ledger;
mod llamacpp;
mod llamacpp_python;
mod machine_notes;
mod mlx;
mod overhead;
mod pairing;
mod placement_words;
mod pytorch;
mod refusal;
mod replay;
mod result;
mod running;
mod sdcpp;
mod serving;
mod smaller_quant;
pub mod speed;
mod stages;
pub mod torch;
mod verdict;
mod vllm;
mod workload;

pub use backend::{AllocationLimit, default_allocation_limit, has_scratch_for_each_slot};
pub use draft_notes::add_draft_notes;
pub use engine::Engine;
pub use llamacpp::{
    ALL_LAYERS, Footprint, Footprints, NO_PIPELINE, is_runtime_fit_on, shares_vocabulary, with_rpc_servers,
};
pub use llamacpp_python::LlamaCppPython;
pub use machine_notes::add_machine_notes;
pub use mlx::asked_conversion;
pub use refusal::Refusal;
pub use result::{Component, DeviceKind, DeviceUse, Estimate, HOST, LayerPlace, Usage};
pub use running::{COMFORTABLE_SPEED, Place, Running, Usefulness};
pub use sdcpp::{SdBuild, picture_of};
pub use serving::Serving;
pub use stages::{Picture, Stage, Timeline};
pub use verdict::{Outcome, Verdict};
pub use workload::{Companion, CompanionRole, Workload};
