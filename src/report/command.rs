//! The command that runs what was estimated.

use crate::estimate::{Companion, Estimate, Workload};
use crate::loader::{CompanionRole, Loader};

/// The runtime's flags, without the model's path.
pub fn args(workload: &Workload, estimate: &Estimate) -> Vec<String> {
    let mut args = estimate.pinned.to_args();
    args.extend(workload.companions().iter().flat_map(Companion::to_args));
    args.extend(["--fit", "off"].map(str::to_owned));
    args
}

/// The whole line, quoted for a POSIX shell.
pub fn line(workload: &Workload, estimate: &Estimate) -> String {
    let start = [Loader::llama_cpp().program.clone()].into_iter().chain(model_args(workload));
    let words: Vec<String> = start.chain(args(workload, estimate)).collect();
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// The flags that name the model, or have the runtime fetch it.
fn model_args(workload: &Workload) -> Vec<String> {
    let Some(origin) = &workload.model.origin else { return vec!["-m".to_owned(), workload.model.location.clone()] };
    let Some(file) = &origin.on_hub else { return vec!["-mu".to_owned(), origin.link.clone()] };
    let mut args = vec!["-hf".to_owned()];
    match origin.tagged() {
        Some(tagged) => args.push(tagged),
        None => args.extend([file.repository.clone(), "--hf-file".to_owned(), file.path.clone()]),
    }
    // Otherwise `-hf` also loads the repository's projector, which was not counted.
    if workload.companions_in(CompanionRole::Projector).next().is_none() {
        args.push("--no-mmproj".to_owned());
    }
    args
}
