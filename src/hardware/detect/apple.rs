//! The GPU of a Mac with Apple silicon.

use std::process::Command;

use super::{Adapter, Memory, Vendor};
use crate::units::{MIB, product};

pub(super) fn ask(chip: &str) -> Adapter {
    let registry = output("/usr/sbin/ioreg", &["-r", "-c", "AGXAccelerator", "-d", "1"]);
    adapter(chip, &registry, &output("/usr/sbin/sysctl", &["-n", "iogpu.wired_limit_mb"]))
}

/// From what `ioreg` and `sysctl` print. A wired limit of 0 stands for the default.
pub fn adapter(chip: &str, registry: &str, wired_limit_mib: &str) -> Adapter {
    let cores = registry.lines().find_map(|line| line.split_once("\"gpu-core-count\" =")?.1.trim().parse::<u32>().ok());
    let name = cores.map_or_else(|| chip.to_owned(), |cores| format!("{chip} ({cores}-core GPU)"));
    let limit = wired_limit_mib.trim().parse().ok().filter(|&mib| mib > 0).map(|mib| product([mib, MIB]));
    Adapter::new(Vendor::Apple, &name, Memory::Shared { limit })
}

fn output(program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).output();
    output.map(|output| String::from_utf8_lossy(&output.stdout).into_owned()).unwrap_or_default()
}
