//! What this machine has.

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use super::Ram;

/// Of size zero where the system does not say.
pub fn installed_ram() -> Ram {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    Ram::of_size(System::new_with_specifics(wanted).map_or(0, |system| system.total_memory()))
}
