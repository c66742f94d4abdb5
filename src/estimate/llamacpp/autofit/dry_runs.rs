//! The dry runs on which `--fit` bases its choices, and the memory that it thinks it has.
//!
//! Mirrors `common_get_device_memory_data_impl` in `common/fit.cpp` and `common_fit_apply` in `common/common.cpp`. The
//! projector's share of the margin mirrors `server_context_impl::load_model` in `tools/server/server-context.cpp`.

use crate::estimate::llamacpp::devices::gpu_of;
use crate::estimate::llamacpp::instance::Loaded;
use crate::estimate::llamacpp::run::Run;
use crate::estimate::llamacpp::speculation::Speculation;
use crate::estimate::llamacpp::{expert_cache, network_of, projector};
use crate::estimate::replay::{Device, HOST};
use crate::estimate::{CompanionRole, Refusal, Usage, Workload};
use crate::hardware::Machine;
use crate::model::{Model, Network};
use crate::settings::{Settings, key};
use crate::units::{MAX_BYTES, MIB};

const DEFAULT_MARGIN_MIB: u64 = 1024;

/// Its lists have one entry for each GPU in use, in the runtime's order, or one for RAM where there is no GPU.
pub struct DryRuns<'a> {
    pub network: &'a Network,
    /// Free memory less the margin. It is negative where the margin is larger.
    pub budgets: Vec<i64>,
    model: &'a Model,
    settings: &'a Settings,
    machine: &'a Machine,
    speculation: Speculation<'a>,
    devices: Vec<Device>,
    run: Run,
    /// What a draft takes of each of the estimate's devices, at the run's context.
    draft: Option<Vec<Usage>>,
}

impl<'a> DryRuns<'a> {
    pub fn new(
        workload: &'a Workload,
        model: &'a Model,
        settings: &'a Settings,
        machine: &'a Machine,
    ) -> Result<Self, Refusal> {
        let (network, speculation) = (network_of(model)?, Speculation::resolve(workload, settings)?);
        let run = speculation.main_run(network, settings, machine)?;
        let devices = if run.devices.gpus.is_empty() { vec![HOST] } else { run.devices.gpus.clone() };
        let mut dry_runs =
            Self { network, budgets: Vec::new(), model, settings, machine, speculation, devices, run, draft: None };
        dry_runs.budgets = dry_runs.budgets(workload)?;
        Ok(dry_runs)
    }

    /// With the settings as they were given, and the latest context.
    pub fn run(&self) -> &Run {
        &self.run
    }

    /// The layers that the fit hands out, with the output layer. Unloaded prediction layers are not among them.
    pub fn layer_count(&self) -> usize {
        1 + if self.run.loads_prediction_layers { self.network.layers.len() } else { self.network.main_layers().len() }
    }

    /// Returns what the settings take at that context.
    pub fn set_context(&mut self, context: u64) -> Result<Vec<Usage>, Refusal> {
        let settings = self.settings.with_count(key::CONTEXT, context);
        self.run = Run { is_dry: true, ..self.speculation.main_run(self.network, &settings, self.machine)? };
        let loaded = self.load(self.run.clone())?;
        // The runtime goes on without a draft that it cannot load.
        self.draft =
            self.speculation.usage(&loaded, &settings, self.machine, None, &mut Vec::new()).unwrap_or_default();
        Ok(self.usage(&loaded))
    }

    /// What each GPU could still take under `run`. Negative where it is over its budget.
    pub fn room(&self, run: Run) -> Result<Vec<i64>, Refusal> {
        Ok(self.room_beside(&self.usage(&self.load(run)?)))
    }

    pub fn room_beside(&self, usage: &[Usage]) -> Vec<i64> {
        self.budgets.iter().zip(usage).map(|(budget, usage)| budget - usage.total() as i64).collect()
    }

    fn load(&self, run: Run) -> Result<Loaded<'a>, Refusal> {
        Loaded::new(self.network, self.model.tensors(), run, self.machine.gpus.len() + 1)
    }

    /// Adapters are not loaded for a dry run.
    fn usage(&self, loaded: &Loaded) -> Vec<Usage> {
        let mut main = loaded.main_instance(&[]).by_device;
        // A cache that this placement cannot use is the estimate's to refuse.
        expert_cache::add(loaded, &mut main).ok();
        let of = |device: usize| self.draft.iter().chain([&main]).map(|by_device| by_device[device]).sum();
        self.devices.iter().map(|&device| of(device.into())).collect()
    }

    fn budgets(&self, workload: &Workload) -> Result<Vec<i64>, Refusal> {
        let margins = margins(self.settings)?;
        let projector = match workload.companions_in(CompanionRole::Projector).next() {
            Some(_) => {
                let loaded = self.load(Run { is_dry: true, ..self.run.clone() })?;
                projector::usage(workload, &loaded, self.settings, self.machine, &mut Vec::new())?
            }
            None => None,
        };
        let warms_up = !self.settings.other_flags().contains(&"--no-warmup".into());
        let budget = |(index, &device): (usize, &Device)| {
            let free = match device {
                HOST => self.machine.ram.bytes,
                gpu => self.machine.free_at_start(gpu_of(self.machine, gpu)),
            };
            let margin = if let [all] = margins[..] { Some(all) } else { margins.get(index).copied() };
            let of_projector = projector.as_ref().map(|usage| usage[usize::from(device)]).unwrap_or_default();
            let for_projector = if warms_up { of_projector.total() } else { of_projector.weights };
            free as i64 - (margin.unwrap_or(DEFAULT_MARGIN_MIB) * MIB + for_projector) as i64
        };
        Ok(self.devices.iter().enumerate().map(budget).collect())
    }
}

/// In MiB. A single one holds for every GPU.
fn margins(settings: &Settings) -> Result<Vec<u64>, Refusal> {
    let text = settings.text(key::FIT_TARGET).unwrap_or_default();
    let parse = |margin: &str| margin.trim().parse().ok().filter(|&mib| mib <= MAX_BYTES / MIB);
    let margins: Option<_> = text.split([',', '/']).filter(|margin| !margin.is_empty()).map(parse).collect();
    margins.ok_or_else(|| {
        Refusal::new(format!("The fit's margin \"{text}\" is not a list of whole MiB, such as 512 or 1024,256."))
            .unset(key::FIT_TARGET)
    })
}
