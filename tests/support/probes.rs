//! What the fuzz targets do with their bytes. Each returns whether they got as far as an answer.
#![allow(dead_code, reason = "each target uses one of these")]

use std::io::Cursor;
use std::sync::{Arc, LazyLock};

use willfit::estimate::Workload;
use willfit::format::{self, Header, json::parse_object};
use willfit::frontend::llama_server::llama_bench;
use willfit::frontend::llama_server::load_log::LoadLog;
use willfit::frontend::runtime::Address;
use willfit::frontend::webui::preset;
use willfit::frontend::{default_loader, import_command, parse_flags};
use willfit::hardware::prices::OwnPrices;
use willfit::hardware::stored::{Machines, OwnDevices};
use willfit::hardware::{Catalogue, Machine, parse_gpu, parse_ram};
use willfit::model::Model;
use willfit::model::checkpoint::CheckpointFiles;
use willfit::open::{self, EXAMPLES, ListedFile, Listing, Source};
use willfit::plan::exl2::{Measurement, Planner};
use willfit::plan::{self, Axis, Scale, Scenario};
use willfit::report::{json, markdown, tables};
use willfit::run::Programs;
use willfit::settings::preferences::Preferences;
use willfit::settings::session::Session;
use willfit::settings::stored::{Presets, Profiles};
use willfit::settings::{Loader, Settings};
use willfit::shell::Shell;
use willfit::store::content_of;
use willfit::text::decoded;
use willfit::units::{GIB, parse_count, parse_size};

const CONFIG: &str = r#"{"model_type": "llama", "hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 2,
    "num_attention_heads": 9, "num_key_value_heads": 3, "vocab_size": 49152, "max_position_embeddings": 8192}"#;

static LANGUAGE: LazyLock<Arc<Model>> = LazyLock::new(|| example("gpt-oss 20B"));
static IMAGE: LazyLock<Arc<Model>> = LazyLock::new(|| example("FLUX.1 dev"));
static CHECKPOINT: LazyLock<Arc<Model>> =
    LazyLock::new(|| Arc::new(checkpoint(CONFIG.as_bytes(), None, "").expect("valid")));
static MACHINE: LazyLock<Machine> = LazyLock::new(|| Machine {
    ram: parse_ram("DDR5-5600 2-channel", || 64 * GIB).expect("in the catalogue"),
    gpus: ["GeForce RTX 3090", "GeForce RTX 4070"]
        .map(|name| parse_gpu(name, None).expect("in the catalogue").0)
        .into(),
});

pub fn gguf(bytes: &[u8]) -> bool {
    let header = format::read_header(Cursor::new(bytes), None).ok();
    header
        .and_then(|header| Model::new("a.gguf".into(), header, Vec::new()).ok())
        .is_some_and(|it| try_out(it, bytes.len()))
}

/// The bytes are the header's JSON.
pub fn safetensors(bytes: &[u8]) -> bool {
    let file = [&(bytes.len() as u64).to_le_bytes(), bytes].concat();
    let Ok(header) = format::read_header(Cursor::new(file), None) else { return false };
    let alone = Model::new("a.safetensors".into(), header.clone(), Vec::new()).ok();
    let models = alone.into_iter().chain(checkpoint(CONFIG.as_bytes(), Some(header), ""));
    models.map(|model| try_out(model, bytes.len())).max() == Some(true)
}

/// A config, and after a zero byte its model card.
pub fn config(bytes: &[u8]) -> bool {
    let mut files = bytes.splitn(2, |&byte| byte == 0);
    let (config, card) = (files.next().unwrap_or_default(), decoded(files.next().unwrap_or_default()));
    checkpoint(config, None, &card).is_some_and(|model| try_out(model, bytes.len()))
}

pub fn command(bytes: &[u8]) -> bool {
    import_command(&decoded(bytes)).is_ok_and(|command| {
        let answers = |model: &&LazyLock<Arc<Model>>| answer(&scenario(Arc::clone(model), command.settings.clone()));
        [&LANGUAGE, &CHECKPOINT, &IMAGE].iter().any(answers)
    })
}

/// A load log, or a table from llama-bench.
pub fn logs(bytes: &[u8]) -> bool {
    let (text, scenario) = (decoded(bytes), scenario(Arc::clone(&LANGUAGE), Settings::default()));
    let compared = LoadLog::parse(&text).is_ok_and(|log| {
        let estimate = scenario.estimate().expect("the example runs");
        let comparison = plan::compare(&log, &scenario, &estimate);
        !tables::estimate(Shell::Posix, &scenario.workload, &estimate, 0, &[], Some(&comparison)).is_empty()
    });
    let machine = llama_bench::parse(&text).ok().and_then(|rows| plan::calibrate(&scenario, &rows).ok());
    machine.is_some_and(|machine| answer(&Scenario { machine, ..scenario })) || compared
}

/// Sizes, counts, devices, addresses, file names, presets, EXL2 measurements and Ollama's manifests.
pub fn typed(bytes: &[u8]) -> bool {
    let (text, mut scenario) =
        (&*decoded(bytes), scenario(Arc::clone(&CHECKPOINT), Settings::of(default_loader(&CHECKPOINT))));
    let is_number = [parse_size(text), parse_count(text)].iter().any(Result::is_ok)
        || text.parse::<willfit::hardware::Dollars>().is_ok()
        || willfit::units::parse_speed(text).is_ok();
    let is_address = matches!(Source::from_typed(text), Source::Remote(remote) if !remote.to_string().is_empty())
        | Address::from_link(text, 1).is_ok_and(|address| address.port > 1 && !address.to_string().is_empty());
    let file =
        |path: &str| ListedFile { path: path.to_owned(), bytes: 1, source: Source::Path(path.into()), link: None };
    let listing = Listing::new(String::new(), Some("a/b".into()), text.lines().map(file).collect());
    let names: Vec<String> = (0..listing.quants.len()).map(|index| listing.short_name(index)).collect();
    let is_listed = listing.choose(names.first().map(String::as_str)).is_some();
    let is_planned = Measurement::parse(text).is_ok_and(|it| {
        Planner::new(&scenario, 6, Some(&it)).and_then(|it| it.plan(it.range().1 as f64 / 100.0)).is_ok()
    });
    let is_preset =
        preset::apply(text, &mut scenario.settings).is_ok() && !preset::to_yaml(&scenario.settings).is_empty();
    let gpu = parse_gpu(text, None).map(|(gpu, _)| scenario.machine.gpus.push(gpu));
    let ram = parse_ram(text, || GIB).map(|ram| scenario.machine.ram = ram);
    ((is_preset || gpu.is_ok() || ram.is_ok()) && answer(&scenario))
        || is_number
        || is_address
        || is_listed
        || is_planned
        || manifest(text)
        || search_results(text)
}

/// Every stored file that holds settings or hardware.
pub fn stored(bytes: &[u8]) -> bool {
    let runs = |settings, machine| answer(&Scenario { machine, ..scenario(Arc::clone(&LANGUAGE), settings) });
    let profiles = content_of::<Profiles>(bytes).unwrap_or_default().profiles;
    let machines = content_of::<Machines>(bytes).unwrap_or_default().machines;
    let devices = Catalogue::from(content_of::<OwnDevices>(bytes).unwrap_or_default());
    let session = content_of::<Session>(bytes).unwrap_or_default().sensible();
    assert!(session.window_size().iter().all(|side| side.is_finite()));
    let own_gpus = devices.own.iter().take(2).filter_map(|it| Some(devices.parse_gpu(&it.name, None).ok()?.0));
    [
        profiles.iter().take(2).any(|it| runs(it.settings.settings().clone(), MACHINE.clone())),
        machines.iter().take(2).any(|it| runs(Settings::default(), Machine::from(&it.machine))),
        session.models.iter().take(2).any(|it| runs(it.settings.settings().clone(), MACHINE.clone())),
        session.compared.is_some_and(|it| runs(it.settings.settings().clone(), Machine::from(&it.machine))),
        content_of::<Preferences>(bytes).is_ok_and(|it| {
            runs(it.settings.settings().clone(), it.machine.as_ref().map_or_else(|| MACHINE.clone(), Machine::from))
        }),
        own_gpus.into_iter().any(|gpu| runs(Settings::default(), Machine { gpus: vec![gpu], ..MACHINE.clone() })),
        content_of::<OwnPrices>(bytes)
            .is_ok_and(|prices| !prices.ram_per_gib().dollars.times(512).to_string().is_empty()),
        content_of::<Presets>(bytes).is_ok() || content_of::<Programs>(bytes).is_ok(),
    ]
    .contains(&true)
}

/// The text is typed as words, and is the hub's answer to them.
fn search_results(text: &str) -> bool {
    let words = open::search::as_words(text, &Default::default());
    assert!(words.is_none_or(|words| !words.is_empty()));
    serde_json::from_str::<open::search::ResultsPage>(text).is_ok_and(|page| {
        let report =
            willfit::report::search::Report { models: page.models().collect(), verdicts: vec![], warnings: vec![] };
        report.json().is_object() && !report.text().is_empty()
    })
}

/// The text serves as its own layer of parameters.
fn manifest(text: &str) -> bool {
    serde_json::from_str::<open::manifest::Manifest>(text).is_ok_and(|manifest| {
        let mut model = Model::clone(&LANGUAGE);
        manifest.describe(&mut model, "a:b".into(), |_| serde_json::from_str(text).ok(), |layer| layer.digest.clone());
        let settings = Settings::of(willfit::frontend::own_loader(&model).unwrap_or(Loader::llama_cpp()));
        answer(&scenario(Arc::new(model), settings))
    })
}

fn example(title: &str) -> Arc<Model> {
    let example = EXAMPLES.iter().find(|example| example.title == title).expect("a built-in example");
    Arc::new(open::open(&Source::Example(example)).expect("examples open"))
}

fn checkpoint(config: &[u8], header: Option<Header>, card: &str) -> Option<Model> {
    let files =
        CheckpointFiles { config: parse_object(config).ok()?, header, card: card.to_owned(), ..Default::default() };
    Model::of_checkpoint("a".into(), files, Vec::new()).ok()
}

fn scenario(model: Arc<Model>, settings: Settings) -> Scenario {
    Scenario { workload: Workload::new(model), settings, machine: MACHINE.clone() }
}

/// Runs the model under settings that `choice` picks or, if it cannot run alone, beside each example.
fn try_out(model: Model, choice: usize) -> bool {
    assert!(model.bits_per_weight().is_finite() && !tables::inspect(&model).is_empty());
    let (model, llama) =
        (Arc::new(model), ["", "-c 64m -np 256", "-ngl 1 -fa off -ub 1m -b 1m", "-ctk q8_0 --cpu-moe"]);
    let flags: &[&str] = match (&model.checkpoint, model.denoiser()) {
        (Some(_), _) => &["", "--load-in-4bit --truncation-length 64m", "--gpu-memory 1 1 --cpu-memory 1 --disk"],
        (_, Some(_)) => {
            &["", "-W 16384 -H 16384 --video-frames 9 -i a --fa", "-W 16 --type q4_0 --offload-to-cpu --max-vram 1"]
        }
        _ => &llama,
    };
    if !model.is_runnable() {
        return [&LANGUAGE, &IMAGE].iter().any(|main| {
            let mut scenario = scenario(Arc::clone(main), Settings::of(default_loader(main)));
            scenario.workload.attach(Arc::clone(&model), None).is_ok() && answer(&scenario)
        });
    }
    let args: Vec<String> = flags[choice % flags.len()].split_whitespace().map(str::to_owned).collect();
    let mut scenario =
        scenario(Arc::clone(&model), parse_flags(default_loader(&model), &args).expect("valid flags").settings);
    let is_answered = answer(&scenario);
    if model.checkpoint.is_some() && choice.is_multiple_of(2) {
        Planner::new(&scenario, 6, None).and_then(|planner| planner.plan(4.0)).ok();
        let able: Vec<_> = Loader::all().iter().filter(|loader| loader.opens.contains(&model.method())).collect();
        scenario.settings.set_loader(able[choice / 2 % able.len()]);
        // Another loader may rightly refuse the architecture or these settings.
        return answer(&scenario) || is_answered;
    }
    is_answered
}

fn answer(scenario: &Scenario) -> bool {
    let Ok(estimate) = scenario.estimate() else { return false };
    let speed = estimate.speed(estimate.context);
    assert!([speed.generation, speed.prompt].iter().flatten().all(|rate| rate.typical.is_finite()), "{speed:?}");
    assert!(estimate.devices.iter().all(|device| device.total < 1 << 53));
    for scale in Axis::ALL.into_iter().filter_map(|axis| Scale::new(axis, scenario, Some(&estimate))) {
        assert!(scale.first() <= scale.last());
    }
    json::estimate(Shell::PowerShell, &scenario.workload, &estimate, 0, None);
    assert!(!markdown::estimate(Shell::Posix, &scenario.workload, &estimate, 0).contains('\x1b'));
    true
}
