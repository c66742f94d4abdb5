//! The program as scripts use it: its JSON, its tables and its exit status.

use std::process::{Command, Output};

use crate::support::gguf_writer::Writer;
use serde_json::{Value, json};

use crate::support;

const MODEL: &str = "Llama-3.1-8B-Q4_K_M";

/// Runs `willfit SUBCOMMAND FILE ARGS`.
fn willfit(subcommand: &str, args: &str) -> Output {
    let dir = tempfile::tempdir().expect("a folder");
    let file = support::model_file(dir.path(), MODEL);
    let mut command = Command::new(env!("CARGO_BIN_EXE_willfit"));
    command.env("WILLFIT_CONFIG_DIR", dir.path());
    command.arg(subcommand).arg(file).args(args.split_whitespace()).output().expect("it runs")
}

fn answer(subcommand: &str, args: &str) -> Value {
    let output = willfit(subcommand, &format!("--json {args}"));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("it is JSON")
}

#[test]
fn inspect_gives_the_published_figures() {
    let facts = answer("inspect", "");
    let expected = json!({
        "architecture": "llama", "quantization": "Q4_K_M", "parameters": 8_030_261_312_u64, "tensor_count": 292,
        "tensor_bytes": 4_912_898_304_u64, "layers": 32, "context_length": 131_072, "vocabulary": 128_256, "warnings": [],
    });
    for (field, value) in expected.as_object().expect("an object") {
        assert_eq!(&facts[field], value, "{field}");
    }
}

#[test]
fn estimate_lists_the_host_and_every_gpu_and_pins_what_was_unset() {
    let result = answer("estimate", "--gpu 24GiB --gpu rtx4080super --ram 32GB -- --temp 0.7");
    let devices = result["devices"].as_array().expect("a list");
    let field = |name: &str| devices.iter().map(|device| device[name].clone()).collect::<Value>();
    assert_eq!(field("kind"), json!(["host", "gpu", "gpu"]));
    assert_eq!(field("capacity"), json!([32_u64 << 30, 24_u64 << 30, 15_898_u64 << 20]));
    for device in devices {
        let parts = ["weights", "cache", "compute", "overhead"].map(|part| device[part].as_u64().expect("a size"));
        assert_eq!(device["total"], parts.iter().sum::<u64>());
    }
    assert_eq!(
        result["args"],
        json!(["-c", "131072", "-ngl", "999", "--temp", "0.7", "-ts", "24576,15898", "--fit", "off"])
    );
    assert_eq!(
        (&result["fits"], &result["approximate"], &result["warnings"]),
        (&json!(true), &json!(false), &json!([]))
    );
}

#[test]
fn values_as_people_type_them_give_the_same_answer() {
    let clean = answer("estimate", "--gpu 12288MiB -- -c 32768 -ctk q8_0");
    let typed = answer("estimate", "--gpu 12gb -- --ctx_size=32K --cache-type-k Q8_0");
    assert_eq!((&typed["devices"], &typed["args"]), (&clean["devices"], &clean["args"]));
}

#[test]
fn an_unknown_flag_is_kept_with_a_warning() {
    let result = answer("estimate", "--gpu none -- -c 4096 --sparkle 3");
    assert_eq!(result["warnings"][0]["code"], "unknown-flag");
    assert!(result["command"].as_str().is_some_and(|command| command.ends_with("--sparkle 3 --fit off")));
}

#[test]
fn the_table_leads_with_the_verdict() {
    let output = willfit("estimate", "--gpu 4GiB -- -c 8192");
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success());
    assert!(
        text.lines().nth(1).is_some_and(|line| line.starts_with("Does not fit: 4.00 GiB GPU is over by 1.")),
        "{text}"
    );
}

#[test]
fn refusals_exit_with_1_and_wrong_calls_with_2() {
    for (args, status, expected) in [
        ("--gpu 8GiB -- -ctv q8_0 -fa off", 1, "needs flash attention. Use -fa on"),
        ("--gpu 8GiB -- --no-mmap", 1, "--load-mode none"),
        ("--gpu 8GiB -- -c lots", 1, "write it like 32768"),
        ("--gpu 8GiB -- -c", 1, "needs a value"),
        ("--gpu 24", 2, "a number and a unit"),
        ("--gpu 3080", 2, "GeForce RTX 3080 12 GB"),
        ("--gpu none --gpu 8GiB", 2, "--gpu none"),
    ] {
        let output = willfit("estimate", args);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{args}");
        assert!(message.contains(expected) && output.stdout.is_empty(), "{args}: {message}");
    }
}

#[test]
fn hostile_names_stay_text() {
    let (dir, mut header) = (tempfile::tempdir().expect("a folder"), support::header(MODEL));
    header.metadata.insert("general.name".into(), willfit::format::Value::Text("\x1b[2Jgone".into()));
    let file = dir.path().join("it's $(rm x).gguf");
    Writer::default().write(&file, &header);
    let run = |args: &[&str]| {
        Command::new(env!("CARGO_BIN_EXE_willfit"))
            .arg("estimate")
            .arg(&file)
            .args(args)
            .output()
            .expect("it runs")
            .stdout
    };
    assert!(!run(&["--gpu", "none"]).contains(&0x1b));
    let result: Value = serde_json::from_slice(&run(&["--gpu", "none", "--json"])).expect("it is JSON");
    let words = result["command"].as_str().and_then(shlex::split).expect("it splits");
    assert_eq!(words[2], file.to_string_lossy());
}

#[test]
fn a_log_is_set_beside_the_estimate() {
    let dir = tempfile::tempdir().expect("a folder");
    let log = dir.path().join("load.log");
    let text = "load_tensors: Vulkan0 model buffer size = 4000.00 MiB\nllama_context: n_ubatch = 256\n";
    std::fs::write(&log, text).expect("the folder is writable");
    let result = answer("estimate", &format!("--gpu 24GiB --log {}", log.display()));
    let card = &result["log"]["devices"][0];
    assert_eq!(card["logged"]["weights"], 4000_u64 << 20);
    assert_eq!(card["estimated"]["weights"], result["devices"][1]["weights"]);
    assert_eq!(result["log"]["settings"], json!([{ "id": "micro_batch", "logged": "256", "estimated": "512" }]));
}

#[test]
fn the_one_device_of_a_split_by_tensor_stands_for_each_card() {
    let dir = tempfile::tempdir().expect("a folder");
    let log = dir.path().join("load.log");
    std::fs::write(&log, "load_tensors: Meta() model buffer size = 2202.00 MiB\n").expect("the folder is writable");
    let result = answer("estimate", &format!("--gpu 12GiB --gpu 12GiB --log {}", log.display()));
    for gpu in 0..2 {
        assert_eq!(result["log"]["devices"][gpu]["device"], gpu + 1);
        assert_eq!(result["log"]["devices"][gpu]["logged"]["weights"], 2202_u64 << 20);
    }
    assert_eq!(result["log"]["settings"], json!([{ "id": "split_mode", "logged": "tensor", "estimated": "layer" }]));
}

#[test]
fn speed_needs_a_named_device_and_falls_with_depth() {
    let speed = |args| answer("estimate", args)["speed"]["generation"].as_f64();
    assert_eq!(speed("--gpu 24GiB"), None);
    assert!(speed("--gpu rtx4080super --tokens 32k").expect("a speed") < speed("--gpu rtx4080super").expect("a speed"));
}

#[test]
fn completions_and_manual_pages_know_the_options() {
    let program = || std::process::Command::new(env!("CARGO_BIN_EXE_willfit"));
    let script = program().args(["completions", "bash"]).output().expect("it starts").stdout;
    let script = String::from_utf8_lossy(&script);
    assert!(script.contains("--print-preset") && script.contains("complete -F"), "{script}");
    let dir = tempfile::TempDir::new().expect("a folder");
    program().arg("manual").arg(dir.path()).output().expect("it starts");
    assert!(std::fs::read_to_string(dir.path().join("willfit-fit.1")).expect("a page").contains("margin"));
}

#[test]
fn every_package_has_the_program_s_version() {
    for definition in [include_str!("../../packaging/macos.toml"), include_str!("../../packaging/windows.toml")] {
        assert!(definition.contains(concat!("version = \"", env!("CARGO_PKG_VERSION"), "\"")));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_cannot_be_written_is_a_failure_and_no_panic() {
    let full = || std::fs::File::create("/dev/full").expect("Linux has it");
    let willfit = || Command::new(env!("CARGO_BIN_EXE_willfit"));
    for call in ["loaders", "--help"] {
        let output = willfit().arg(call).stdout(full()).output().expect("it runs");
        assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("not be written"));
    }
    for (args, status) in [(["inspect", "missing.gguf"], 1), (["inspect", "--no-such-option"], 2)] {
        assert_eq!(willfit().args(args).stderr(full()).status().expect("it runs").code(), Some(status));
    }
}

#[test]
fn the_acceptance_is_read_as_people_write_it() {
    let drafting = |share: &str| {
        let dir = tempfile::tempdir().expect("a folder");
        let draft = support::model_file(dir.path(), "Llama-3.2-1B-Q8_0");
        let args = format!("--gpu A10G --acceptance {share} -- -c 2048 -md {}", draft.display());
        answer("estimate", &args)["speed"]["drafting"].clone()
    };
    assert!(["85%", "85", "0.85"].into_iter().all(|share| drafting(share)["acceptance"] == 0.85));
    assert_eq!(willfit("estimate", "--acceptance 120").status.code(), Some(2));
}

#[test]
fn the_packages_have_the_program_s_version() {
    for definition in [include_str!("../../packaging/macos.toml"), include_str!("../../packaging/windows.toml")] {
        assert!(definition.contains(concat!("\nversion = \"", env!("CARGO_PKG_VERSION"), "\"")), "{definition}");
    }
}
