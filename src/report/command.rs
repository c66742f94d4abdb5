//! The command that runs what was estimated.

use crate::estimate::{Estimate, Workload};
use crate::loader::Loader;

/// The runtime's flags, without the model's path.
pub fn args(workload: &Workload, estimate: &Estimate) -> Vec<String> {
    let mut args = estimate.pinned.to_args();
    args.extend(workload.companions().iter().flat_map(|it| it.role.to_args(&it.model.location, it.scale)));
    args.extend(["--fit", "off"].map(str::to_owned));
    args
}

/// The whole line, quoted for a POSIX shell.
pub fn line(workload: &Workload, estimate: &Estimate) -> String {
    let start = [Loader::llama_cpp().program.clone(), "-m".to_owned(), workload.model.location.clone()];
    let words: Vec<String> = start.into_iter().chain(args(workload, estimate)).collect();
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}
