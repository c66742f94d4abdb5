//! The hardware options to a [`Machine`].

use super::Failure;
use crate::hardware::{self, Backend, MAX_GPUS, Machine};
use crate::text::unwrapped;

#[derive(Debug, clap::Args)]
pub struct Hardware {
    /// A device of the catalogue, a CUDA card's free memory such as 24GiB, or "none"; repeat it for several
    #[arg(long, value_name = "NAME[:SIZE]|SIZE")]
    pub gpu: Vec<String>,
    /// System memory [default: this machine's]
    #[arg(long, value_name = "NAME[:SIZE]|SIZE")]
    pub ram: Option<String>,
    /// The GPUs' back end [default: each device's first]
    #[arg(long, ignore_case = true)]
    pub backend: Option<Backend>,
}

pub fn resolve(options: &Hardware) -> Result<Machine, Failure> {
    let named: Vec<&String> = options.gpu.iter().filter(|gpu| !unwrapped(gpu).eq_ignore_ascii_case("none")).collect();
    if !named.is_empty() && named.len() < options.gpu.len() {
        return Err(Failure::wrong_call("--gpu none cannot go with another --gpu; leave one of them out"));
    }
    if named.len() > MAX_GPUS {
        return Err(Failure::wrong_call(format!("llama.cpp uses at most {MAX_GPUS} GPUs; give fewer")));
    }
    let parsed: Result<Vec<_>, _> = named.iter().map(|gpu| hardware::parse_gpu(gpu, options.backend)).collect();
    let (gpus, pools): (Vec<_>, Vec<_>) = parsed.map_err(Failure::wrong_call)?.into_iter().unzip();
    let default_ram = || pools.iter().flatten().next().cloned().unwrap_or_else(hardware::installed_ram);
    let ram = match &options.ram {
        Some(text) => hardware::parse_ram(text, || default_ram().bytes).map_err(Failure::wrong_call)?,
        None => default_ram(),
    };
    Ok(Machine { ram, gpus })
}
