//! The hardware options to a [`Machine`].

use super::Failure;
use crate::hardware::detect::{Detected, Findings};
use crate::hardware::stored::checked::valid_allocation_limit;
use crate::hardware::stored::{Machines, OwnDevices};
use crate::hardware::{self, Backend, Catalogue, HardwareError, MAX_GPUS, Machine, OperatingSystem, Ram};
use crate::store::{Store, StoredFile};
use crate::text::unwrapped;
use crate::units::{format_size, parse_size};
use crate::warning::{Warning, WarningCode};

#[derive(Debug, clap::Args)]
pub struct Hardware {
    /// A name such as "RTX 3090", a card's free memory such as 24GiB, or "none"; repeat it for several
    /// [default: this machine's]
    #[arg(long, value_name = "NAME[:SIZE]|SIZE")]
    pub gpu: Vec<String>,
    /// System memory [default: this machine's]
    #[arg(long, value_name = "NAME[:SIZE]|SIZE")]
    pub ram: Option<String>,
    /// The GPUs' back end [default: each device's first, and CUDA for a size]
    #[arg(long, ignore_case = true)]
    pub backend: Option<Backend>,
    /// A machine that you have kept, in place of this one; --gpu and --ram replace its parts
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
    /// The system, which decides a GPU's share of unified memory [default: this machine's, or the chip's usual one]
    #[arg(long, ignore_case = true)]
    pub os: Option<OperatingSystem>,
    /// RAM to keep for the system [default: 3 to 8 GiB with unified memory, and otherwise none]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub reserve: Option<u64>,
    /// The most that the GPUs' drivers give in one allocation, such as 2GiB [default: the back end's usual limit]
    #[arg(long, value_name = "SIZE", value_parser = parse_allocation_limit)]
    pub allocation_limit: Option<u64>,
}

fn parse_allocation_limit(text: &str) -> Result<u64, String> {
    valid_allocation_limit(parse_size(text).map_err(|error| error.to_string())?)
}

/// What the user keeps. A file with a mistake counts as empty, and gives a warning.
pub struct Known {
    pub catalogue: Catalogue,
    pub machines: Machines,
    pub warnings: Vec<Warning>,
}

impl Known {
    pub fn of_user() -> Self {
        let mut warnings = Vec::new();
        let catalogue = load::<OwnDevices>("devices", &mut warnings).into();
        Self { catalogue, machines: load("machines", &mut warnings), warnings }
    }

    pub fn this_computer(&self, backend: Option<Backend>) -> Detected {
        Findings::of_this_computer().assemble(&self.catalogue, backend).corrected(self.machines.this_computer.as_ref())
    }

    /// Asks no driver.
    fn installed_ram(&self) -> Ram {
        let ram = hardware::installed_ram();
        self.machines.this_computer.as_ref().map_or_else(|| ram.clone(), |correction| correction.apply_to_ram(&ram))
    }

    /// A name that is not found may well be in a file that could not be read.
    fn failure(&self, error: HardwareError) -> Failure {
        let is_unknown = matches!(error, HardwareError::UnknownDevice { .. } | HardwareError::UnknownMachine { .. });
        let unread: Vec<&str> = self.warnings.iter().map(|warning| warning.message.as_str()).collect();
        if is_unknown && !unread.is_empty() {
            return format!("{error}. {}", unread.join(" ")).into();
        }
        Failure::wrong_call(error)
    }
}

pub fn load<T: StoredFile>(what: &str, warnings: &mut Vec<Warning>) -> T {
    Store::of_user().load().unwrap_or_else(|error| {
        warnings.push(Warning::new(WarningCode::HardwareUnread, format!("Your {what} were not read: {error}.")));
        T::default()
    })
}

pub fn resolve(options: &Hardware) -> Result<(Machine, Vec<Warning>), Failure> {
    let named: Vec<&String> = options.gpu.iter().filter(|gpu| !unwrapped(gpu).eq_ignore_ascii_case("none")).collect();
    if !named.is_empty() && named.len() < options.gpu.len() {
        return Err(Failure::wrong_call("--gpu none cannot go with another --gpu; leave one of them out"));
    }
    let named: Vec<&str> = named.into_iter().flat_map(|gpu| repeated(gpu)).collect();
    if named.len() > MAX_GPUS {
        return Err(Failure::wrong_call(format!("llama.cpp uses at most {MAX_GPUS} GPUs; give fewer")));
    }
    let known = Known::of_user();
    let mut warnings = known.warnings.clone();
    let machine = machine(options, &named, &known, &mut warnings).map_err(|error| known.failure(error))?;
    Ok((machine, warnings))
}

/// "2x RTX 3090" is that card twice.
fn repeated(text: &str) -> impl Iterator<Item = &str> {
    let counted = unwrapped(text).split_once(['x', 'X', '×']).filter(|(_, name)| !name.trim().is_empty());
    let counted = counted.and_then(|(count, name)| Some((name, count.trim().parse::<std::num::NonZeroU8>().ok()?)));
    let (name, count) = counted.map_or((text, 1), |(name, count)| (name, count.get().into()));
    std::iter::repeat_n(name, count)
}

fn machine(
    options: &Hardware,
    named: &[&str],
    known: &Known,
    warnings: &mut Vec<Warning>,
) -> Result<Machine, HardwareError> {
    let catalogue = &known.catalogue;
    let kept = options.machine.as_deref().map(|name| known.machines.find(name)).transpose()?;
    let mut machine = if options.gpu.is_empty() {
        let machine = kept.unwrap_or_else(|| detect(known, options.backend, warnings));
        with_backend(machine, options.backend, catalogue)?
    } else {
        let parsed: Result<Vec<_>, _> = named.iter().map(|gpu| catalogue.parse_gpu(gpu, options.backend)).collect();
        let (gpus, pools): (Vec<_>, Vec<_>) = parsed?.into_iter().unzip();
        let ram = pools.into_iter().flatten().next().or(kept.map(|kept| kept.ram));
        Machine { ram: ram.unwrap_or_else(|| known.installed_ram()), gpus }
    };
    if let Some(text) = &options.ram {
        let Ram { bytes, reserve, os, .. } = machine.ram;
        machine.ram = Ram { reserve, os, ..catalogue.parse_ram(text, || bytes)? };
    }
    warnings.extend(overruled_sizes(named, &machine, catalogue));
    with_limits(machine, options)
}

/// Unified memory is the machine's RAM, so `--ram` or an earlier chip can overrule the size typed with a chip.
fn overruled_sizes(named: &[&str], machine: &Machine, catalogue: &Catalogue) -> impl Iterator<Item = Warning> {
    named.iter().zip(&machine.gpus).filter(|(_, gpu)| gpu.shares_ram()).filter_map(|(text, gpu)| {
        let typed = catalogue.typed_gpu_size(text).filter(|&typed| typed != machine.ram.bytes)?;
        let message = format!(
            "The {} shares the machine's {} of RAM, so the {} given with --gpu is not used. Give the size only once.",
            gpu.name,
            format_size(machine.ram.bytes),
            format_size(typed),
        );
        Some(Warning::new(WarningCode::FlagIgnored, message))
    })
}

fn with_limits(mut machine: Machine, options: &Hardware) -> Result<Machine, HardwareError> {
    if let Some(reserve) = options.reserve.filter(|&reserve| reserve >= machine.ram.bytes) {
        return Err(HardwareError::ReserveTooLarge {
            reserve: format_size(reserve),
            ram: format_size(machine.ram.bytes),
        });
    }
    machine.ram.reserve = options.reserve.or(machine.ram.reserve);
    machine.ram.os = options.os.or(machine.ram.os);
    for gpu in &mut machine.gpus {
        gpu.allocation_limit = options.allocation_limit.or(gpu.allocation_limit);
        if let Some(os) =
            options.os.filter(|os| gpu.shares_ram() && !OperatingSystem::running(gpu.backend).contains(os))
        {
            return Err(HardwareError::UnsupportedSystem { backend: gpu.backend.label(), os: os.label() });
        }
    }
    Ok(machine)
}

fn detect(known: &Known, backend: Option<Backend>, warnings: &mut Vec<Warning>) -> Machine {
    let detected = known.this_computer(backend);
    warnings.extend(detected.warnings);
    if detected.machine.gpus.is_empty() {
        warnings.push(Warning::new(
            WarningCode::NoGpu,
            "No GPU was found, so this is for the CPU alone. Name one with --gpu.",
        ));
    }
    detected.machine
}

fn with_backend(
    mut machine: Machine,
    backend: Option<Backend>,
    catalogue: &Catalogue,
) -> Result<Machine, HardwareError> {
    let Some(backend) = backend else { return Ok(machine) };
    for gpu in &mut machine.gpus {
        if let Some(device) = catalogue.gpus().find(|device| device.name == gpu.name) {
            device.check_backend(backend)?;
        }
        gpu.backend = backend;
    }
    Ok(machine)
}
