//! A device as the speed model sees it, in bytes and operations per second.

use crate::hardware::{Calibration, Gpu, Machine};

/// In a shared pool, the CPU cannot draw all that the GPU can.
const MOST_FOR_A_CPU_IN_A_POOL: f64 = 120.0;

#[derive(Clone, Debug)]
pub struct Chip {
    pub lineage: Lineage,
    pub bandwidth: f64,
    pub fp32: f64,
    /// That of `fp32` where there are no matrix units.
    pub matrix: f64,
    /// From RAM.
    pub link: f64,
    pub calibration: Calibration,
}

/// The groups that a chip shares constants with, the widest first: back end, family and architecture.
pub type Lineage = Vec<String>;

impl Chip {
    pub fn of_gpu(gpu: &Gpu, machine: &Machine) -> Option<Self> {
        let figures = &gpu.performance;
        let bandwidth = usable(figures.bandwidth.or(machine.ram.bandwidth.filter(|_| gpu.shares_ram())))?;
        let fp32 = usable(figures.fp32)?;
        let backend = gpu.backend.label().to_owned();
        let units = if figures.matrix.is_some() { "with" } else { "without" };
        let family = format!("{backend}, {}, {units} matrix units", figures.vendor);
        let architecture = format!("{family}, {}", figures.architecture);
        Some(Self {
            lineage: vec![backend, family, architecture],
            bandwidth: bandwidth * 1e9,
            fp32: fp32 * 1e12,
            matrix: usable(figures.matrix).unwrap_or(fp32) * 1e12,
            link: 1e9 * if gpu.shares_ram() { bandwidth } else { figures.link_bandwidth() },
            calibration: figures.calibration,
        })
    }

    pub fn of_host(machine: &Machine) -> Option<Self> {
        let is_pool = machine.gpus.iter().any(Gpu::shares_ram);
        let bandwidth = usable(machine.ram.bandwidth)?.min(if is_pool { MOST_FOR_A_CPU_IN_A_POOL } else { f64::MAX });
        // The CPU is unknown, but wider memory comes with more and newer cores.
        let operations = bandwidth.powf(1.5) * 1e9;
        Some(Self {
            lineage: vec!["CPU".to_owned()],
            bandwidth: bandwidth * 1e9,
            fp32: operations,
            matrix: operations,
            link: bandwidth * 1e9,
            calibration: machine.ram.calibration,
        })
    }
}

fn usable(figure: Option<f64>) -> Option<f64> {
    figure.filter(|figure| (1e-3..1e9).contains(figure))
}
