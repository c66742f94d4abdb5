//! Ollama: its automatic choices, its Modelfiles and its logs.

use willfit::estimate::{Estimate, Workload};
use willfit::frontend::llama_server::load_log::LoadLog;
use willfit::frontend::{self, ImportError, NamedModel, ParsedFlags, import_command, is_command, parse_flags};
use willfit::model::Owner;
use willfit::settings::{Loader, Settings, key};
use willfit::shell::Shell;
use willfit::units::MIB;

use crate::support::{self, machine, model};

const LLAMA: &str = "Llama-3.1-8B-Q4_K_M";

fn parsed<S: AsRef<str>>(words: impl IntoIterator<Item = S>) -> ParsedFlags {
    let words: Vec<String> = words.into_iter().map(|word| word.as_ref().to_owned()).collect();
    parse_flags(Loader::named("ollama").expect("a loader"), &words).expect("valid words")
}

fn estimate(workload: &Workload, cards: &[u64], words: &str) -> Estimate {
    frontend::estimate(workload, &parsed(words.split_whitespace()).settings, &machine(cards)).expect("it starts")
}

fn words_of(settings: &Settings) -> Vec<String> {
    let mut words = frontend::export(&Workload::new(model(LLAMA)), settings).public_args();
    words.sort();
    words
}

fn imported_words(text: &str) -> String {
    assert!(is_command(text), "{text}");
    words_of(&import_command(text).expect("it is read").settings).join(" ")
}

#[test]
fn choices_and_buffers_are_those_measured() {
    let numbers = |text: &str| text.split_whitespace().map(|it| it.parse().expect("a number")).collect::<Vec<u64>>();
    let mut wrong = Vec::new();
    for row in include_str!("../ollama_cases.txt").lines().filter(|row| !row.starts_with('#')) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let found = estimate(&Workload::new(model(cells[0])), &numbers(cells[1]), cells[2]);
        let flags = frontend::llama_settings(&found).expect("llama.cpp runs it");
        let chosen = [key::CONTEXT, key::SLOTS, key::MICRO_BATCH].map(|key| flags.count(key).expect("it is given"));
        let buffers: Vec<u64> = (0..found.devices.len()).flat_map(|it| support::buffers(&found, it)).collect();
        let is_near = buffers.iter().zip(numbers(cells[4])).all(|(ours, real)| ours.abs_diff(real) <= MIB);
        if chosen[..] != numbers(cells[3]) || !is_near {
            wrong.push(format!("{row}\n  got {chosen:?} {buffers:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_first_assumption_says_what_ollama_picks() {
    let found = estimate(&Workload::new(model("Llama-3.3-70B-Q4_K_M")), &[24576, 24576], "");
    let said = &found.assumptions[0];
    assert!(said.starts_with("Ollama will pick 128k and put 45 of 81 layers on the GPUs."), "{said}");
}

#[test]
fn a_request_beats_stored_parameters_which_beat_the_server() {
    let mut owned = model(LLAMA);
    let parameters = vec![("num_ctx".to_owned(), "32768".to_owned())];
    owned.owner = Some(Owner { loader: "Ollama", name: "llama3.1:8b".to_owned(), parameters });
    let workload = Workload::new(owned);
    let stored = estimate(&workload, &[12288], "OLLAMA_CONTEXT_LENGTH=8192");
    assert_eq!((stored.context, estimate(&workload, &[12288], "num_ctx=2k").context), (32768, 2048));
    let launch = frontend::export(&workload, &stored.settings);
    let line = "ollama create llama3.1-8b-willfit -f Modelfile && ollama run llama3.1-8b-willfit";
    assert_eq!(launch.line(Shell::Posix), line);
    assert!(launch.files[0].text.contains("FROM llama3.1:8b\nPARAMETER num_ctx 32768\n"));
}

#[test]
fn one_card_is_used_where_it_has_room_and_hidden_ones_do_not_count() {
    let workload = Workload::new(model(LLAMA));
    let outcome = |words| {
        let found = estimate(&workload, &[12288, 24576], words);
        (found.context, found.devices[1].is_used(), found.devices[2].is_used())
    };
    assert_eq!(outcome(""), (32768, false, true));
    assert_eq!(outcome("CUDA_VISIBLE_DEVICES=0"), (4096, true, false));
    assert_eq!(outcome("CUDA_VISIBLE_DEVICES=-1"), (4096, false, false));
}

#[test]
fn a_projector_widens_the_margin_or_stays_in_ram() {
    let mut workload = Workload::new(model("Gemma-3-27B-Q4_K_M"));
    workload.attach(model("mmproj-Gemma-3-27B-F16"), None).expect("they pair");
    let on_gpu = |words| estimate(&workload, &[12288], words).components[1].by_device[1].weights > 0;
    assert_eq!((on_gpu(""), on_gpu("num_gpu=30")), (true, false));
    let weights = |words| estimate(&workload, &[12288], words).gpu_weights();
    assert!(weights("") + 500 * MIB < weights("LLAMA_ARG_FIT_TARGET=1024"));
}

#[test]
fn a_misspelt_name_gets_the_nearest_right_one() {
    for (word, right) in [("num_cxt=1", "num_ctx"), ("kv_cache_type=q8_0", "OLLAMA_KV_CACHE_TYPE")] {
        let ParsedFlags { settings, warnings, .. } = parsed([word]);
        assert!(warnings[0].message.ends_with(&format!("Did you mean {right}?")), "{warnings:?}");
        assert!(words_of(&settings).is_empty());
    }
}

#[test]
fn exports_and_words_give_the_same_estimate_again() {
    let options: [&[&str]; 10] = [
        &["num_ctx=5000", "NUM_CTX=32k", "OLLAMA_CONTEXT_LENGTH=16384"],
        &["num_gpu=0", "num_gpu=20", "num_gpu=-1"],
        &["num_batch=128"],
        &["OLLAMA_NUM_PARALLEL=3"],
        &["ollama_kv_cache_type=Q8_0", "OLLAMA_FLASH_ATTENTION=0"],
        &["main_gpu=0", "OLLAMA_SCHED_SPREAD=true", "CUDA_VISIBLE_DEVICES=1"],
        &["use_mmap=false", "OLLAMA_GPU_OVERHEAD=2GiB"],
        &["LLAMA_ARG_FIT_TARGET=300", r"LLAMA_ARG_OVERRIDE_TENSOR=blk\.1\.ffn=CPU"],
        &["temperature=0.6", "seed=7"],
        &["stop=a \"b\"", "stop=\nFROM other\n", "stop=<|end|>"],
    ];
    let (mut random, workload) = (fastrand::Rng::with_seed(13), Workload::new(model("Llama-3.2-1B-Q8_0")));
    let answer =
        |settings: &Settings| frontend::estimate(&workload, settings, &machine(&[4096, 20480])).expect("valid");
    for _ in 0..20 {
        let given: Vec<_> = options.iter().filter_map(|it| it.get(random.usize(..it.len() * 2))).collect();
        let first = answer(&parsed(&given).settings);
        let launch = frontend::export(&workload, &first.settings);
        let pasted = format!("{}\n{}", launch.files[0].text, launch.line(Shell::Posix));
        let imported = import_command(&pasted).expect("the export is read");
        assert!(matches!(&imported.model, Some(NamedModel::File(path)) if path.ends_with("1B-Q8_0.gguf")));
        for settings in [imported.settings, parsed(launch.public_args()).settings] {
            assert_eq!(words_of(&settings), words_of(&first.settings), "{pasted}");
            assert_eq!(answer(&settings).devices, first.devices, "{pasted}");
        }
    }
}

#[test]
fn a_modelfile_reads_alike_however_it_was_saved() {
    let clean = "# FROM qwen3:30b\n\nFROM /gone/blobs/sha256-ab\nTEMPLATE \"\"\"a\nPARAMETER num_gpu 1\n\"\"\"\n\
                 PARAMETER num_ctx 8192\nPARAMETER top_k \"20\"\n";
    let untidy = format!("\u{feff}{}", clean.replace('\n', " \r\n").replace("PARAMETER num_ctx", "parameter\tNum_Ctx"));
    for text in [clean, &untidy] {
        assert_eq!(imported_words(text), "num_ctx=8192 top_k=20");
        assert_eq!(import_command(text).expect("valid").model, Some(NamedModel::Link("ollama:qwen3:30b".into())));
    }
}

#[test]
fn a_broken_modelfile_names_its_line() {
    let many = format!("FROM a\n{}", "PARAMETER stop a\n".repeat(600));
    let cases = [
        ("FROM a\nPARAMETER num_ctx many", 2),
        ("FROM a\n\nPARAMTER num_ctx 8", 3),
        ("FROM a\nSYSTEM \"\"\"open\nPARAMETER num_ctx 8", 2),
        ("FROM a\nPARAMETER num_ctx", 2),
        (&many, 514),
    ];
    for (text, wrong) in cases {
        let error = import_command(text).expect_err("it is broken");
        assert!(matches!(error, ImportError::Document { line, .. } if line == wrong), "{error}");
    }
}

#[test]
fn variables_are_read_wherever_people_set_them() {
    for text in [
        "[Service]\nEnvironment=\"OLLAMA_NUM_PARALLEL=2\" \"PATH=/bin\"\n#Environment=OLLAMA_SCHED_SPREAD=1",
        "OLLAMA_NUM_PARALLEL=2 ollama serve",
        "$env:OLLAMA_NUM_PARALLEL = '2'; ollama run qwen3",
        "launchctl setenv OLLAMA_NUM_PARALLEL 2",
        "docker run -d --gpus=all \\\n -e OLLAMA_NUM_PARALLEL=2 ollama/ollama",
        "environment:\n  OLLAMA_NUM_PARALLEL: \"2\"",
    ] {
        assert_eq!(imported_words(text), "OLLAMA_NUM_PARALLEL=2", "{text}");
    }
    assert_eq!(imported_words("ollama run qwen3\n>>> /set parameter num_ctx 16384"), "num_ctx=16384");
}

#[test]
fn a_journal_gives_its_settings_and_its_buffers() {
    let lines = [
        r#"level=INFO msg="server config" env="map[HTTP_PROXY: OLLAMA_FLASH_ATTENTION:false OLLAMA_SCHED_SPREAD:true]""#,
        r#"level=INFO msg="starting llama-server" cmd="/lib/llama-server --model /my models/sha256-ab --port 4 -c 16384 -np 2 --cache-type-k q8_0 --cache-type-v q8_0 --flash-attn auto -b 1024 -ub 1024""#,
        "llama_model_loader: loaded meta data with 30 key-value pairs and 9 tensors from /my models/sha256-ab",
        "load_tensors:        CUDA0 model buffer size =  4403.49 MiB",
        "llama_context: constructing llama_context",
        "llama_kv_cache:      CUDA0 KV buffer size =  1088.00 MiB",
    ];
    let journal = lines.map(|line| format!("Oct 03 09:12:01 box ollama[812]: {line}\n")).concat();
    let words = "OLLAMA_KV_CACHE_TYPE=q8_0 OLLAMA_NUM_PARALLEL=2 OLLAMA_SCHED_SPREAD=1 num_batch=1024 num_ctx=8192";
    assert_eq!(imported_words(&journal), words);
    assert_eq!(import_command(&journal).expect("valid").model, Some(NamedModel::File("/my models/sha256-ab".into())));
    let read = |text: &str| format!("{:?}", LoadLog::parse(text).expect("it has buffers"));
    assert_eq!(read(&journal), read(&lines[2..].join("\n")));
}

#[test]
fn a_warning_names_no_flag_that_ollama_lacks() {
    let workload = Workload::new(crate::support::model("Llama-3.1-8B-Q4_K_M"));
    let machine = willfit::hardware::Machine { ram: willfit::hardware::Ram::of_size(8 << 30), gpus: Vec::new() };
    let settings = parsed(["num_ctx=4096"]).settings;
    let warnings = willfit::frontend::estimate(&workload, &settings, &machine).expect("an estimate").warnings;
    let growth = warnings.iter().find(|it| crate::support::code(it) == "ram-may-run-out").expect("RAM is tight");
    assert!(growth.message.ends_with("the RAM to spare.") && growth.remedy.is_none(), "{growth:?}");
}
