//! Hardware as typed: `NAME`, `NAME:SIZE` or `SIZE`, after `rpc:` for a GPU in another machine.

use super::catalogue::{self, Catalogue, Device};
use super::unified::default_share;
use super::{Backend, Gpu, GpuMemory, Ram};
use crate::text::unwrapped;
use crate::units::{UnitError, parse_size};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum HardwareError {
    #[error(
        "no device in the catalogue is called \"{name}\"{}; see `willfit devices`, or give a size such as 24GiB",
        if .nearest.is_empty() { String::new() } else { format!(" (the nearest: {})", .nearest) }
    )]
    UnknownDevice { name: String, nearest: String },
    #[error("\"{0}\" names several devices; give each its own --gpu")]
    SeveralDevices(String),
    #[error("\"{name}\" could be any of: {candidates}; give more of the name")]
    AmbiguousDevice { name: String, candidates: String },
    #[error("{device} does not run on {asked}; its back ends are {offered}")]
    UnsupportedBackend { device: String, asked: &'static str, offered: String },
    #[error("no machine of yours is called \"{name}\"; {hint}")]
    UnknownMachine { name: String, hint: String },
    #[error("{backend} does not run on {os}; change --os or --backend")]
    UnsupportedSystem { backend: &'static str, os: &'static str },
    #[error("a reserve of {reserve} leaves nothing of the {ram} of RAM; give a smaller one")]
    ReserveTooLarge { reserve: String, ram: String },
    #[error(transparent)]
    Size(#[from] UnitError),
}

/// Among the built-in devices.
pub fn parse_gpu(text: &str, backend: Option<Backend>) -> Result<(Gpu, Option<Ram>), HardwareError> {
    Catalogue::default().parse_gpu(text, backend)
}

/// Among the built-in set-ups.
pub fn parse_ram(text: &str, default_bytes: impl FnOnce() -> u64) -> Result<Ram, HardwareError> {
    Catalogue::default().parse_ram(text, default_bytes)
}

impl Catalogue {
    /// The GPU and, where it has unified memory of a known size, the machine's RAM that goes with it.
    pub fn parse_gpu(&self, text: &str, backend: Option<Backend>) -> Result<(Gpu, Option<Ram>), HardwareError> {
        let remote = unwrapped(text).split_once(':').filter(|(prefix, _)| prefix.eq_ignore_ascii_case("rpc"));
        let (device, bytes) = parse_device(remote.map_or(text, |(_, rest)| rest), || self.gpus())?;
        let size = bytes.unwrap_or_default();
        let mut gpu = device.map_or_else(|| Gpu::of_size(size), |device| device.to_gpu(size));
        gpu.backend = backend.unwrap_or(gpu.backend);
        if let Some(device) = device {
            device.check_backend(gpu.backend)?;
        }
        // Another machine's unified memory is not this one's RAM.
        if remote.is_some() && gpu.shares_ram() {
            gpu.memory = GpuMemory::Dedicated(default_share(&gpu, size, device.and_then(|device| device.os)));
        }
        gpu.remote = remote.is_some();
        let pool = bytes.filter(|_| gpu.shares_ram()).map(|bytes| ram(device, bytes));
        Ok((gpu, pool))
    }

    /// The size that the text itself gives, as "M3 Max 64GB" does and "M4 Pro" does not.
    pub fn typed_gpu_size(&self, text: &str) -> Option<u64> {
        device_and_typed_size(text, || self.gpus()).ok()?.1
    }

    /// `None` for text that is, or may be, a GPU's name.
    pub fn bare_gpu_size(&self, text: &str) -> Option<u64> {
        bare_size(unwrapped(text), || self.gpus()).ok()?
    }

    /// A name without a size takes `default_bytes`.
    pub fn parse_ram(&self, text: &str, default_bytes: impl FnOnce() -> u64) -> Result<Ram, HardwareError> {
        let (device, bytes) = parse_device(text, || self.ram_setups())?;
        Ok(ram(device, bytes.unwrap_or_else(default_bytes)))
    }
}

impl Device {
    pub fn check_backend(&self, backend: Backend) -> Result<(), HardwareError> {
        if self.backends.contains(&backend) {
            return Ok(());
        }
        let offered: Vec<_> = self.backends.iter().map(|backend| backend.label()).collect();
        Err(HardwareError::UnsupportedBackend {
            device: self.name.clone(),
            asked: backend.label(),
            offered: offered.join(", "),
        })
    }
}

fn ram(device: Option<&Device>, bytes: u64) -> Ram {
    device.map_or_else(|| Ram::of_size(bytes), |device| device.to_ram(bytes))
}

/// A device without a size has the most memory that it is sold with.
fn parse_device<'a, I: Iterator<Item = &'a Device>>(
    text: &str,
    devices: impl Fn() -> I,
) -> Result<(Option<&'a Device>, Option<u64>), HardwareError> {
    let (device, bytes) = device_and_typed_size(text, devices)?;
    Ok((device, bytes.or_else(|| device?.largest_memory())))
}

/// The catalogue is read only when the text names a device.
fn device_and_typed_size<'a, I: Iterator<Item = &'a Device>>(
    text: &str,
    devices: impl Fn() -> I,
) -> Result<(Option<&'a Device>, Option<u64>), HardwareError> {
    let text = without_index(unwrapped(text));
    if let Some(bytes) = bare_size(text, &devices)? {
        return Ok((None, Some(bytes)));
    }
    // `nvidia-smi -L` and `lspci` print colons of their own.
    let is_size = |(_, after): &(&str, &str)| !text.contains("(UUID:") && !after.contains(']');
    let (name, bytes) = match text.rsplit_once(':').filter(is_size) {
        Some((name, size)) => (name, Some(parse_size(size)?)),
        None => (text, None),
    };
    // A short bare number is a size that lacks its unit, not a part of some name.
    if (name.len() < 3 || name.contains('.')) && name.parse::<f64>().is_ok() {
        return Err(UnitError::NotASize(name.to_owned()).into());
    }
    let is_device = |part| parse_size(part).is_ok() || catalogue::find(devices(), part).is_ok();
    let is_list = || name.contains([',', '+']) && name.split([',', '+']).take(2).map(str::trim).all(is_device);
    match catalogue::find_with_size(devices(), name, bytes) {
        Ok((device, in_name)) => Ok((Some(device), bytes.or(in_name))),
        Err(HardwareError::UnknownDevice { .. }) if is_list() => Err(HardwareError::SeveralDevices(text.to_owned())),
        Err(error) => Err(error),
    }
}

/// "780M" is a Radeon and "3090 Ti" a GeForce, but "780 MiB" and "24G" are sizes.
fn bare_size<'a, I: Iterator<Item = &'a Device>>(
    text: &str,
    devices: impl Fn() -> I,
) -> Result<Option<u64>, UnitError> {
    const TIB: u64 = 1 << 40;
    match parse_size(text) {
        Ok(_) if text.ends_with(['m', 'M']) && devices().any(|device| device.matches(text)) => Ok(None),
        Ok(bytes) => Ok(Some(bytes).filter(|&bytes| bytes < 100 * TIB || text.ends_with(['b', 'B']))),
        Err(error @ UnitError::Comma(_)) => Err(error),
        Err(_) => Ok(None),
    }
}

/// `nvidia-smi -L` starts each line with "GPU 0:".
fn without_index(text: &str) -> &str {
    let numbered = text.strip_prefix("GPU ").and_then(|rest| rest.split_once(": "));
    numbered.filter(|(index, _)| index.parse::<u8>().is_ok()).map_or(text, |(_, name)| name)
}
