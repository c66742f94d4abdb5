//! The catalogue, and the devices and machines that users keep.

use std::fs;
use std::process::{Command, Output};

use serde_json::{Value, json};
use tempfile::TempDir;
use willfit::hardware::catalogue::{self, DeviceKind};
use willfit::hardware::detect::{Adapter, Findings, Memory, Vendor};
use willfit::hardware::stored::{Machines, NamedMachine, OwnDevices};
use willfit::hardware::{Calibration, Catalogue, GpuMemory, HardwareError, Machine, OperatingSystem, Ram, parse_gpu};
use willfit::store::Entry;
use willfit::store::{Store, StoreError};
use willfit::units::{GIB, MIB};

use crate::support;
use willfit::warning::WarningCode;

const DEVICES: &str = include_str!("../stored/devices-1.ron");
const MACHINES: &str = include_str!("../stored/machines-1.ron");

struct Config(TempDir);

impl Config {
    fn holding(devices: &str, machines: &str) -> Self {
        let folder = TempDir::new().expect("a folder");
        fs::write(folder.path().join("devices.ron"), devices).expect("the folder is writable");
        fs::write(folder.path().join("machines.ron"), machines).expect("the folder is writable");
        Self(folder)
    }

    fn store(&self) -> Store {
        Store::at(self.0.path())
    }

    /// Arguments are separated by `|`.
    fn run(&self, args: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_willfit"));
        command.env("WILLFIT_CONFIG_DIR", self.0.path()).args(args.split('|')).output().expect("it runs")
    }

    fn estimate(&self, args: &str) -> Output {
        let model = support::model_file(self.0.path(), "Llama-3.2-1B-Q8_0");
        self.run(&format!("estimate|{}|--json|{args}", model.display()))
    }
}

fn parsed(output: &Output) -> Value {
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("it is JSON")
}

fn column(list: &Value, field: &str) -> Value {
    list.as_array().expect("a list").iter().map(|item| item[field].clone()).collect()
}

#[test]
fn every_device_of_the_catalogue_is_complete_and_found_by_its_name() {
    for device in catalogue::devices() {
        assert_eq!(device.check(), Ok(()));
        assert!(device.bandwidth.is_some() || device.kind == DeviceKind::Unified, "{}", device.name);
        let found = catalogue::find(catalogue::devices().iter(), &device.name.to_uppercase());
        assert!(found.is_ok_and(|found| std::ptr::eq(found, device)), "{}", device.name);
    }
}

#[test]
fn a_unique_part_is_a_name_and_an_ambiguous_one_lists_the_candidates() {
    assert_eq!(parse_gpu("7900xtx", None).expect("a GPU").0.name, "Radeon RX 7900 XTX");
    let Err(HardwareError::AmbiguousDevice { candidates, .. }) = parse_gpu("3080", None) else { panic!("two match") };
    assert_eq!(candidates, "GeForce RTX 3080 10 GB, GeForce RTX 3080 12 GB");
}

#[test]
fn released_files_open_and_survive_being_written_again() {
    let config = Config::holding(&format!("\u{feff}{}", DEVICES.replace('\n', "\r\n")), MACHINES);
    let store = config.store();
    let (machines, devices): (Machines, OwnDevices) =
        (store.load().expect("it opens"), store.load().expect("it opens"));
    store.update(|_: &mut Machines| ()).and_then(|_| store.update(|_: &mut OwnDevices| ())).expect("it is written");
    assert_eq!((store.load().ok(), store.load().ok()), (Some(machines.clone()), Some(devices.clone())));
    assert_eq!(devices.devices[0].pcie, Some((4, 16)));
    let written = |file| fs::read_to_string(config.0.path().join(file)).expect("it is there");
    assert!(["devices.ron", "machines.ron"].map(written).iter().all(|text| text.contains("version: 2")));
    let tower = machines.find(" tow ").expect("a unique part");
    assert_eq!(tower.ram.calibration, Calibration { generation: 0.9, prompt: 1.2 });
    assert_eq!(tower.gpus[0].performance.calibration, Calibration { generation: 1.1, prompt: 0.8 });
    assert_eq!((tower.free_memory_of(&tower.gpus[0]), tower.gpus[1].remote), (24 * GIB - 1200 * MIB, true));
    assert_eq!(
        machines.find("MAC").expect("an exact name").gpus[0].memory,
        GpuMemory::Unified { limit: Some(56 * GIB) }
    );
}

#[test]
fn any_machine_comes_back_as_it_was_kept() {
    let config = Config::holding(DEVICES, MACHINES);
    let (mut random, devices) = (fastrand::Rng::with_seed(5), catalogue::gpus().collect::<Vec<_>>());
    for _ in 0..20 {
        let mut gpu = devices[random.usize(..devices.len())].to_gpu(random.u64(1..1 << 40));
        gpu.in_use = random.u64(..1 << 30);
        gpu.performance.calibration.prompt = 0.1 + random.f64();
        gpu.allocation_limit = random.bool().then(|| random.u64(GIB..8 * GIB));
        let (reserve, os) =
            (random.bool().then(|| random.u64(..GIB)), random.bool().then_some(OperatingSystem::Macos15));
        let machine = Machine { ram: Ram { reserve, os, ..Ram::of_size(random.u64(1..1 << 50)) }, gpus: vec![gpu] };
        let named = NamedMachine { name: "It's \"mine\" \\ 机".to_owned(), machine: (&machine).into() };
        config.store().update(|kept: &mut Machines| kept.machines.keep(named)).expect("it is kept");
        assert_eq!(config.store().load::<Machines>().expect("it opens").find("mine"), Ok(machine));
    }
}

#[test]
fn what_could_not_be_read_again_is_not_written() {
    let config = Config::holding(DEVICES, MACHINES);
    let mut machine = support::machine(&[]);
    machine.ram.calibration.prompt = f64::NAN;
    let named = NamedMachine { name: "Broken".to_owned(), machine: (&machine).into() };
    assert!(config.store().update(|kept: &mut Machines| kept.machines.keep(named)).is_err());
    assert_eq!(config.store().load::<Machines>().expect("it opens").machines.len(), 3);
}

#[test]
fn an_assumed_kind_of_ram_is_not_kept_as_a_fact() {
    let mut machine = support::machine(&[]);
    machine.ram.assume_kind();
    assert!(machine.ram.bandwidth.is_some());
    assert_eq!(Machine::from(&willfit::hardware::stored::StoredMachine::from(&machine)), support::machine(&[]));
}

#[test]
fn a_mistake_is_reported_with_its_line_and_nothing_is_overwritten() {
    for (right, wrong, line) in [
        ("1008.0", "0", 5),
        ("1008.0", "-3.0", 5),
        ("82.6", "NaN", 5),
        ("[48]", "[0]", 5),
        ("[48]", "[18446744073709551615]", 5),
        ("[48]", "[]", 5),
        ("[48]", "[48], reported_mib: [48000, 24000]", 5),
        ("[48]", "[48], allocation_limit: \"0\"", 5),
        ("Modded 4090", "24GB", 5),
        ("bandwidth: 99.2", "bandwith: 99.2", 6),
        ("Tuned DDR5", "modded  4090", 6),
        ("\"96GiB\"", "\"0\"", 8),
        ("generation: 1.1", "generation: inf", 10),
        ("Dedicated(\"8GiB\"), backend", "Dedicated(\"-8GiB\"), backend", 11),
    ] {
        let texts = [DEVICES, MACHINES].map(|text| text.replace(right, wrong));
        let config = Config::holding(&texts[0], &texts[1]);
        let (file, text, error) = match DEVICES.contains(right) {
            true => ("devices.ron", &texts[0], config.store().load::<OwnDevices>().err()),
            false => ("machines.ron", &texts[1], config.store().load::<Machines>().err()),
        };
        assert!(matches!(error, Some(StoreError::Damaged(ref it)) if it.line == line), "{wrong}: {error:?}");
        assert_eq!(&fs::read_to_string(config.0.path().join(file)).expect("it is still there"), text);
    }
}

#[test]
fn a_mistaken_number_is_explained_in_plain_words() {
    for (right, wrong, cause) in
        [("82.6", "82,6", "write a point, as in 82.6"), ("[48]", "[47.5]", "47.5 has decimals")]
    {
        let error = Config::holding(&DEVICES.replace(right, wrong), MACHINES).store().load::<OwnDevices>();
        assert!(error.as_ref().is_err_and(|error| error.to_string().contains(cause)), "{error:?}");
    }
}

#[test]
fn a_correction_holds_while_the_other_figures_stay_live() {
    let machines: Machines = Config::holding(DEVICES, MACHINES).store().load().expect("it opens");
    let detect = |name| {
        let card = Adapter { in_use: GIB, ..Adapter::new(Vendor::Nvidia, name, Memory::Dedicated(8 * GIB)) };
        let findings =
            Findings { os: OperatingSystem::Linux, ram_bytes: 64 * GIB, ram_in_use: 5 * GIB, adapters: vec![card] };
        findings.assemble(&Catalogue::default(), None).corrected(machines.this_computer.as_ref())
    };
    let Machine { ram, gpus } = detect("Mystery").machine;
    assert_eq!((gpus[0].memory, gpus[0].in_use), (GpuMemory::Dedicated(7 * GIB), GIB));
    assert_eq!((ram.bytes, ram.in_use, ram.bandwidth), (64 * GIB, 5 * GIB, Some(51.2)));
    let upgraded = detect("NVIDIA GeForce RTX 3070");
    assert_eq!(upgraded.machine.gpus[0].memory, GpuMemory::Dedicated(8 * GIB));
    assert_eq!(upgraded.warnings[0].code, WarningCode::CorrectionsOutdated);
}

#[test]
fn own_devices_and_machines_work_on_the_command_line() {
    let config = Config::holding(DEVICES, MACHINES);
    let capacities = |args| column(&parsed(&config.estimate(args))["devices"], "capacity");
    assert_eq!(capacities("--gpu|modded|--ram|tuned:32GB"), json!([32 * GIB, 48 * GIB]));
    assert_eq!(capacities("--machine|mac"), json!([60 * GIB, 56 * GIB]));
    assert_eq!(capacities("--machine|tower|--gpu|12GB"), json!([92 * GIB, 12 * GIB]));
    assert_eq!(capacities("--gpu|2x modded|--ram|32GB"), json!([32 * GIB, 48 * GIB, 48 * GIB]));
    let speed = |args| parsed(&config.estimate(args))["speed"]["generation"].as_f64();
    assert!(speed("--gpu|none|--ram|tuned:32GB").is_some());
    assert_eq!(speed("--gpu|none|--ram|32GB"), None);
    let unknown = config.estimate("--machine|laptop");
    assert_eq!(unknown.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&unknown.stderr).contains("you have Tower, Mac, Mac mini"));
}

#[test]
fn a_size_of_unified_memory_that_is_overruled_gets_a_warning() {
    let config = Config::holding(DEVICES, MACHINES);
    for (args, is_overruled) in [
        ("--gpu|M3 Max 64GB|--ram|32GB", true),
        ("--gpu|M1 Max (32-core GPU):64GB|--ram|32GB", true),
        ("--gpu|M3 Max 64GB|--ram|64GB", false),
        ("--gpu|M1 Max (32-core GPU)|--ram|32GB", false),
        ("--gpu|RTX 3060 12GB|--ram|32GB", false),
        ("--gpu|rpc:M3 Max 64GB|--ram|32GB", false),
    ] {
        let warnings = parsed(&config.estimate(args))["warnings"].to_string();
        assert_eq!(warnings.contains("GiB given with --gpu is not used"), is_overruled, "{args}: {warnings}");
    }
}

#[test]
fn a_damaged_file_stops_only_what_needs_it() {
    let config = Config::holding(&DEVICES.replace("1008.0", "0"), MACHINES);
    assert_eq!(parsed(&config.estimate("--gpu|24GiB|--ram|32GiB"))["warnings"][0]["code"], "hardware-unread");
    let needed = config.estimate("--gpu|modded");
    assert_eq!(needed.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&needed.stderr).contains("devices.ron, line 5"));
}

#[test]
fn devices_lists_the_users_own_first_and_in_place_of_their_namesakes() {
    let config = Config::holding(&DEVICES.replace("Modded 4090", "GeForce RTX 4090"), MACHINES);
    let list = parsed(&config.run("devices|nvidia|4090|--json"));
    let names = json!(["GeForce RTX 4090", "GeForce RTX 4090 D", "GeForce RTX 4090 Laptop"]);
    assert_eq!(column(&list["devices"], "name"), names);
    assert_eq!(column(&list["devices"], "own"), json!([true, false, false]));
    assert_eq!(list["devices"][0]["memory"], json!([48 * GIB]));
    assert_eq!(column(&list["machines"], "name"), json!(["Tower", "Mac", "Mac mini"]));
    assert!(String::from_utf8_lossy(&config.run("devices|abacus").stdout).contains("No device matches \"abacus\""));
}

#[test]
fn a_short_name_keeps_its_meaning_as_the_catalogue_grows() {
    let name = |text| parse_gpu(text, None).expect("a GPU").0.name;
    assert_eq!(["spark", "n1x"].map(name), ["DGX Spark (GB10)", "RTX Spark N1X"]);
}

#[test]
fn a_correction_outlives_its_gpu_joining_the_catalogue() {
    let name = "NVIDIA GeForce RTX 2050";
    let text = MACHINES.replace("Mystery", name).replace("7GiB", "3GiB");
    let machines: Machines = Config::holding(DEVICES, &text).store().load().expect("it opens");
    let adapters = vec![Adapter::new(Vendor::Nvidia, name, Memory::Dedicated(4 * GIB))];
    let findings = Findings { os: OperatingSystem::Linux, ram_bytes: 32 * GIB, ram_in_use: 0, adapters };
    let detected = findings.assemble(&Catalogue::default(), None).corrected(machines.this_computer.as_ref());
    assert_eq!((detected.machine.gpus[0].memory, detected.warnings), (GpuMemory::Dedicated(3 * GIB), vec![]));
}

#[test]
fn the_reserve_and_the_system_can_be_given_and_are_checked() {
    let config = Config::holding(DEVICES, MACHINES);
    let capacities = |args| column(&parsed(&config.estimate(args))["devices"], "capacity");
    assert_eq!(capacities("--machine|mac mini|--os|macOS15|--reserve|2 GB"), json!([14 * GIB, 10_922 * MIB]));
    assert_eq!(capacities("--machine|mac|--reserve|0"), json!([64 * GIB, 56 * GIB]));
    assert_eq!(capacities("--gpu|8GiB|--backend|metal|--ram|32GiB"), json!([32 * GIB, 8 * GIB]));
    for (args, cause) in [
        ("--machine|mac|--os|windows", "Metal does not run on Windows"),
        ("--machine|mac|--reserve|64GiB", "leaves nothing"),
        ("--machine|mac|--allocation-limit|2KiB", "at least 128 MiB"),
    ] {
        let output = config.estimate(args);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{args}");
    }
}
