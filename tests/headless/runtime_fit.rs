//! `--fit on`. `accuracy.rs` checks its buffers against llama.cpp's; these check what is said and exported.

use willfit::estimate::{Estimate, Workload};
use willfit::frontend::{self, import_command};
use willfit::hardware::{Machine, parse_gpu};
use willfit::plan::fit::{self, Options};
use willfit::plan::{Cancel, Scenario};
use willfit::settings::key;

use crate::support::{self, estimate, warning_codes};

const DENSE: &str = "Llama-3.1-8B-Q4_K_M";
const EXPERTS: &str = "Qwen3-30B-A3B-Q4_K_M";

fn pasted(name: &str, machine: &Machine, command: &str) -> Estimate {
    let settings = import_command(command).expect("a command").settings;
    frontend::estimate(&Workload::new(support::model(name)), &settings, machine).expect("an estimate")
}

#[test]
fn the_exported_flags_pin_the_same_load() {
    for (name, gpus) in [(EXPERTS, &[12288][..]), (EXPERTS, &[8192, 6144]), (DENSE, &[3000, 3000]), (DENSE, &[8192])] {
        let fitted = estimate(name, gpus, "--fit on -fitt 700");
        let args = frontend::export(&Workload::new(support::model(name)), &fitted.settings).public_args().join(" ");
        assert!(fitted.fits() && args.ends_with("--fit off") && !args.contains("700"), "{args}");
        assert_eq!(estimate(name, gpus, &args).devices, fitted.devices, "{args}");
    }
}

#[test]
fn a_pasted_command_is_fitted_unless_it_says_otherwise() {
    let machine = support::machine(&[12288]);
    let fitted = pasted(EXPERTS, &machine, "llama-server -m a.gguf --port 9000");
    assert!(fitted.fits() && fitted.context == 4096 && fitted.placement().starts_with("experts of"));
    for command in ["llama-server --fit off", "LLAMA_ARG_FIT=off llama-server"] {
        assert!(!pasted(EXPERTS, &machine, command).fits(), "{command}");
    }
    assert!(!estimate(EXPERTS, &[12288], "").fits(), "the command line's default is as released");
}

#[test]
fn a_context_of_zero_and_all_layers_are_the_user_s_choice() {
    let machine = support::machine(&[8192]);
    let full = pasted(DENSE, &machine, "llama-server -c 0");
    assert!(full.context == 131_072 && full.fits() && full.settings.count(key::GPU_LAYERS) < Some(33));
    let all = pasted(EXPERTS, &machine, "llama-server -ngl all");
    assert!(!all.fits() && all.context == 4096 && warning_codes(&all).contains(&"fit-gives-up"));
}

#[test]
fn it_gives_up_on_a_placement_that_the_user_began() {
    for flags in ["-ngl 99", "-ncmoe 1", "-ts 1,1", "-ot output=CPU", "-sm tensor"] {
        let result = estimate(EXPERTS, &[4096, 4096], &format!("--fit on {flags}"));
        assert!(!result.fits() && warning_codes(&result).contains(&"fit-gives-up"), "{flags}");
    }
    assert!(!warning_codes(&estimate(DENSE, &[24576], "--fit on -ngl 99")).contains(&"fit-gives-up"));
}

#[test]
fn on_a_real_card_it_sees_what_the_driver_leaves() {
    let mut machine = support::machine(&[]);
    machine.gpus.push(parse_gpu("GeForce RTX 3060 12 GB", None).expect("in the catalogue").0);
    assert!(pasted(DENSE, &machine, "llama-server").context < estimate(DENSE, &[12288], "--fit on").context);
}

#[test]
fn a_projector_widens_the_margin_by_what_it_warms_up_with() {
    let mut workload = Workload::new(support::model("Gemma-3-27B-Q4_K_M"));
    workload.attach(support::model("mmproj-Gemma-3-27B-F16"), None).expect("it pairs");
    // As paper-server logs them.
    for (flags, context) in [("--fit on", 61_952), ("--fit on --no-warmup", 63_488)] {
        let result = frontend::estimate(&workload, &support::settings(flags), &support::machine(&[24576]));
        assert_eq!(result.expect("an estimate").context, context, "{flags}");
    }
}

#[test]
fn a_margin_that_is_no_number_is_refused_with_a_remedy() {
    let (workload, settings) = (Workload::new(support::model(DENSE)), support::settings("--fit on -fitt lots"));
    let refusal = frontend::estimate(&workload, &settings, &support::machine(&[8192])).expect_err("no number");
    assert!(refusal.reason.contains("\"lots\"") && refusal.remedy().is_some());
}

#[test]
fn its_choice_stands_beside_the_plan() {
    let (workload, machine) = (Workload::new(support::model(EXPERTS)), support::machine(&[12288]));
    let scenario = Scenario { workload, settings: support::settings("-c 16384 --fit on"), machine };
    let mut found = fit::fit(&scenario, Options::default(), &Cancel::default()).expect("not cancelled").expect("valid");
    found.runtime_choice = willfit::plan::fit::RuntimeChoice::of(&scenario);
    let sentence = found.runtime_sentence().expect("llama-server has a fit");
    assert!(sentence.contains("would pick 16k context and experts of"), "{sentence}");
    assert!(found.plan.expect("a plan").settings.is_set(key::N_CPU_MOE));
}
