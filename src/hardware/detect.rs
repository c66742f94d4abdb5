//! What this machine has.

use sysinfo::{MemoryRefreshKind, System};

use super::Ram;

pub fn installed_ram() -> Ram {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    Ram::of_size(system.total_memory())
}
