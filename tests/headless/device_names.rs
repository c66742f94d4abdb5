//! The names that people type for their hardware, and that drivers print.

use willfit::hardware::catalogue::{self, DeviceKind};
use willfit::hardware::{GpuMemory, parse_gpu, parse_ram};
use willfit::text::squeezed;
use willfit::units::GIB;

/// With the GiB of the card, or of the chip's RAM.
fn found(text: &str) -> (String, u64) {
    let (gpu, pool) = parse_gpu(text, None).unwrap_or_else(|error| panic!("{error}"));
    let own = if let GpuMemory::Dedicated(bytes) = gpu.memory { bytes } else { 0 };
    (gpu.name, pool.map_or(own, |ram| ram.bytes).div_ceil(GIB))
}

#[test]
fn a_name_finds_the_card_that_anyone_would_mean() {
    for (text, name, gib) in [
        ("rtx 3090", "GeForce RTX 3090", 24),
        ("4090", "GeForce RTX 4090", 24),
        ("NVIDIA GeForce RTX 4090", "GeForce RTX 4090", 24),
        ("NVIDIA GeForce RTX 4090, 24564 MiB", "GeForce RTX 4090", 24),
        ("GPU 0: NVIDIA GeForce RTX 5090 (UUID: GPU-1f2e)", "GeForce RTX 5090", 32),
        (
            "01:00.0 VGA compatible controller: NVIDIA Corporation GA102 [GeForce RTX 3090] (rev a1)",
            "GeForce RTX 3090",
            24,
        ),
        ("RTX 3060 [12GB]", "GeForce RTX 3060 12 GB", 12),
        ("ASUS ROG Strix RTX 4080 SUPER", "GeForce RTX 4080 SUPER", 16),
        ("ASUS TUF RTX-4070 OC", "GeForce RTX 4070", 12),
        ("RTX 4060 Ti 16GB", "GeForce RTX 4060 Ti", 16),
        ("rtx4060ti8gb", "GeForce RTX 4060 Ti", 8),
        ("4070ti", "GeForce RTX 4070 Ti", 12),
        ("3090 Ti", "GeForce RTX 3090 Ti", 24),
        ("140T:32GB", "Arc 140T", 32),
        ("nvidia 4070tisuper", "GeForce RTX 4070 Ti SUPER", 16),
        ("NVIDIA GeForce RTX 4070 Laptop GPU", "GeForce RTX 4070 Laptop", 8),
        ("4090 mobile", "GeForce RTX 4090 Laptop", 16),
        ("RTX 3060 6GB", "GeForce RTX 3060 Laptop", 6),
        ("NVIDIA RTX 3060 (12G)", "GeForce RTX 3060 12 GB", 12),
        ("rtx 3080:10GB", "GeForce RTX 3080 10 GB", 10),
        ("RTX 4090:16GB", "GeForce RTX 4090", 16),
        ("2080 Ti 22GB", "GeForce RTX 2080 Ti", 22),
        ("rtx 2060", "GeForce RTX 2060", 6),
        ("NVIDIA A10G", "A10G", 24),
        ("NVIDIA A100-SXM4-40GB", "A100 SXM4 40 GB", 40),
        ("NVIDIA H100 80GB HBM3", "H100 SXM", 80),
        ("Tesla V100-PCIE-16GB", "Tesla V100 PCIe", 16),
        ("NVIDIA RTX PRO 6000 Blackwell Workstation Edition", "RTX PRO 6000 Blackwell", 96),
        ("AMD Radeon RX 7900 XT (RADV NAVI31)", "Radeon RX 7900 XT", 20),
        ("rx 9070", "Radeon RX 9070", 16),
        ("RX 570 4 GB", "Radeon RX 570", 4),
        ("Intel(R) Arc(TM) A770 Graphics", "Arc A770 16 GB", 16),
        ("AMD RYZEN AI MAX+ 395 w/ Radeon 8060S", "Ryzen AI Max+ 395 (Radeon 8060S)", 128),
        ("Strix Halo 96GB", "Ryzen AI Max+ 395 (Radeon 8060S)", 96),
        ("M3 Max 64GB", "Apple M3 Max (40-core GPU)", 64),
        ("MacBook Pro M4 16 GB", "Apple M4 (10-core GPU)", 16),
        ("m4 pro 20 cores 48gb", "Apple M4 Pro (20-core GPU)", 48),
    ] {
        let (actual, bytes) = found(text);
        // Error correction takes some of the memory of cards for data centres.
        assert!(actual == name && (gib - gib / 8..=gib).contains(&bytes), "{text}: {actual}, {bytes} GiB");
    }
    let ram = parse_ram("64GB DDR5 6000MHz dual channel", || 0).expect("it is found");
    assert_eq!((ram.kind.as_deref(), ram.bytes), (Some("DDR5-6000 2-channel"), 64 * GIB));
}

#[test]
fn what_cannot_be_told_gets_the_choices_or_the_cause() {
    for (text, told) in [
        ("rtx 3060", "any of: GeForce RTX 3060 8 GB, GeForce RTX 3060 12 GB;"),
        ("RX 7900", "Radeon RX 7900 GRE, Radeon RX 7900 XT, Radeon RX 7900 XTX;"),
        ("M4 Max", "(32-core GPU), Apple M4 Max (40-core GPU);"),
        ("RTX 6000", "Quadro RTX 6000, RTX 6000 Ada"),
        ("NVIDIA GeForce RTX 4060 ...", "GeForce RTX 4060 Laptop"),
        ("RTX 4090 Ti", "the nearest: GeForce RTX 4090,"),
        ("Radeon 4090", "no device"),
        ("RX 560", "no device"),
        ("24,5 GB", "comma"),
        ("24.5", "a number and a unit"),
        ("3090, 4090", "its own --gpu"),
    ] {
        let error = parse_gpu(text, None).expect_err(text).to_string();
        assert!(error.contains(told), "{error}");
    }
}

#[test]
fn every_part_that_named_one_released_device_still_does() {
    let released: Vec<_> = catalogue::gpus().filter(|it| !it.added_later).map(|it| (it, squeezed(&it.name))).collect();
    let mut rng = fastrand::Rng::with_seed(3);
    for (device, name) in &released {
        let part = &name[rng.usize(..name.len() - 1)..];
        let is_later_name = catalogue::gpus().any(|it| it.added_later && squeezed(&it.name) == part);
        if released.iter().filter(|(_, other)| other.contains(part)).count() == 1 && !is_later_name {
            assert_eq!(catalogue::find(catalogue::gpus(), part), Ok(*device));
        }
    }
}

#[test]
fn every_card_is_found_however_its_name_is_dressed() {
    let mut rng = fastrand::Rng::with_seed(4);
    for device in catalogue::gpus().filter(|it| it.kind == DeviceKind::Discrete) {
        let gib = device.memory_gib[rng.usize(..device.memory_gib.len())];
        let size = if device.name.contains(" GB") { String::new() } else { format!("{gib} GB") };
        let name = device.name.replace(' ', rng.choice([" ", "  ", "-"]).expect("a joint"));
        let text = format!(" {} {name} {size}", device.vendor);
        let text = if rng.bool() { text.to_uppercase() } else { text.to_lowercase() };
        assert_eq!(parse_gpu(&text, None).map(|(gpu, _)| gpu), Ok(device.to_gpu(gib * GIB)), "{text}");
        assert!(device.answers_search(&text), "{text}");
    }
}
