//! The hardware options to a [`Machine`].

use super::Failure;
use super::arguments::Hardware;
use crate::hardware::{self, MAX_GPUS, Machine};
use crate::text::unwrapped;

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
