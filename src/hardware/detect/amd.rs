//! AMD's GPUs on Linux, from the files of the amdgpu driver.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Adapter, Memory, Vendor};
use crate::units::MAX_BYTES;

const AMD: u64 = 0x1002;
/// Display controllers and accelerators.
const GPU_CLASSES: [u64; 2] = [0x03, 0x12];
/// From Raven to Strix Halo. Later ones are told by their metrics.
const INTEGRATED: [u64; 19] = [
    0x15dd, 0x15d8, 0x1636, 0x1638, 0x164c, 0x15e7, 0x163f, 0x1435, 0x1681, 0x164e, 0x1506, 0x15bf, 0x15c8, 0x1900,
    0x1901, 0x150e, 0x1586, 0x1114, 0x13c0,
];

/// `root` is the root of the file system, and `name_at` gives the system's name for a PCI address.
pub fn adapters(root: &Path, cpu: &str, name_at: impl Fn(&str) -> Option<String>) -> Vec<Adapter> {
    let entries = fs::read_dir(root.join("sys/bus/pci/devices")).into_iter().flatten().flatten();
    let mut cards: Vec<Card> = entries.map(|entry| Card(entry.path())).filter(Card::is_amd_gpu).collect();
    cards.sort();
    let products = fs::read_to_string(root.join("usr/share/libdrm/amdgpu.ids")).unwrap_or_default();
    let adapter = |card: &Card| {
        // "AMD Ryzen 7 7840U w/ Radeon 780M Graphics" names the GPU where the tables often do not.
        let in_cpu = cpu.find("Radeon").filter(|_| card.is_integrated()).map(|start| cpu[start..].to_owned());
        let name = in_cpu.or_else(|| card.product(&products)).or_else(|| name_at(card.0.file_name()?.to_str()?));
        card.adapter(name.as_deref().unwrap_or("AMD GPU"))
    };
    cards.iter().map(adapter).collect()
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Card(PathBuf);

impl Card {
    fn is_amd_gpu(&self) -> bool {
        self.id("vendor") == Some(AMD) && self.id("class").is_some_and(|class| GPU_CLASSES.contains(&(class >> 16)))
    }

    /// The third byte of the metrics is their format: 1 for cards, and higher for integrated GPUs.
    fn is_integrated(&self) -> bool {
        self.id("device").is_some_and(|id| INTEGRATED.contains(&id))
            || fs::read(self.0.join("gpu_metrics")).is_ok_and(|metrics| matches!(metrics.get(2), Some(2 | 3)))
    }

    fn adapter(&self, name: &str) -> Adapter {
        let bytes = |file| self.bytes(file).unwrap_or(0);
        let (reserved, used) = (bytes("mem_info_vram_total"), bytes("mem_info_vram_used"));
        let (memory, in_use) = match reserved {
            0 => (Memory::Unknown, 0),
            _ if self.is_integrated() => (
                Memory::CarvedOut { reserved, mappable: bytes("mem_info_gtt_total") },
                used + bytes("mem_info_gtt_used"),
            ),
            _ => (Memory::Dedicated(reserved), used),
        };
        Adapter { in_use, ..Adapter::new(Vendor::Amd, name, memory) }
    }

    /// libdrm's table has lines of device, revision and name. Only the revision tells an XT from an XTX.
    fn product(&self, table: &str) -> Option<String> {
        let wanted = (self.id("device")?, self.id("revision")?);
        table.lines().find_map(|line| {
            let mut fields = line.splitn(3, ',');
            let ids = (hexadecimal(fields.next()?)?, hexadecimal(fields.next()?)?);
            fields.next().filter(|_| ids == wanted).map(str::to_owned)
        })
    }

    fn id(&self, file: &str) -> Option<u64> {
        hexadecimal(&fs::read_to_string(self.0.join(file)).ok()?)
    }

    fn bytes(&self, file: &str) -> Option<u64> {
        fs::read_to_string(self.0.join(file)).ok()?.trim().parse().ok().filter(|&bytes| bytes <= MAX_BYTES)
    }
}

fn hexadecimal(text: &str) -> Option<u64> {
    u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok()
}
