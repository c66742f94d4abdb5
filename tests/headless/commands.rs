//! Commands in and out: pasted lines, exported lines and reports.

use std::sync::Arc;

use fastrand::Rng;
use willfit::estimate::Workload;
use willfit::format::Value;
use willfit::frontend::{ImportError, ImportedCommand, NamedModel, estimate, import_command, is_command};
use willfit::model::Model;
use willfit::report::{json, markdown};
use willfit::settings::{Kind, Loader, Setting, Settings};
use willfit::shell::{Argument, MAX_LINE_BYTES, Shell, ShellError, ShellLine};

use crate::support;

const SMALL: &str = "Llama-3.2-1B-Q8_0";
const HOSTILE: [&str; 44] = [
    "a",
    "é",
    "模",
    " ",
    "\t",
    "\n",
    "\r\n",
    "'",
    "''",
    "\"",
    "’",
    "‘",
    "“",
    "”",
    "\\",
    "\\\\",
    "\\\n",
    "`",
    "`\n",
    "^",
    "$HOME",
    "$(id)",
    "%PATH%",
    "#",
    "|",
    "&",
    ";",
    ">",
    "(",
    "*",
    "~",
    "@",
    ",",
    ":",
    "=",
    "--a=b",
    "-c",
    "C:\\",
    ".\\",
    "PS ",
    "\u{1b}[2J",
    "—",
    ".",
    "/",
];

pub fn import(text: &str) -> ImportedCommand {
    import_command(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

pub fn flags(text: &str) -> String {
    crate::support::args(&import(text).settings).join(" ")
}

pub fn codes(text: &str) -> Vec<&'static str> {
    import(text).notes.iter().map(crate::support::code).collect()
}

pub fn file(path: &str) -> Option<NamedModel> {
    Some(NamedModel::File(path.to_owned()))
}

#[test]
fn one_command_reads_the_same_however_it_is_dressed() {
    for text in [
        "llama-server -m 'my model.gguf' -c 8192 -ngl 20",
        "\u{feff}$ sudo -E ./build/bin/llama-server \\\r\n  -m my\\ model.gguf \\ \r\n  -c 8k \\\r\n  -ngl 20 2>&1 | tee log",
        "#!/bin/sh\n# it's mine\ncd x && nohup llama-server -m \"my model.gguf\" \\\n # -c 1 \\\n -c 8192 `# long` \\\n -ngl 20 >log &",
        "PS C:\\ai> & \"C:\\Program Files\\LLAMA-SERVER.EXE\" `\r\n -m 'my model.gguf' `\r\n -c 8192 -ngl 20 *> log",
        "@echo off\r\nREM it's mine\r\nllama-server.exe ^\r\n -m \"my model.gguf\" ^\r\n -c 8192 -ngl 20\r\npause",
        "llama-server -m “my model.gguf”\u{a0}–ctx-size ‘8192’ --n_gpu_layers=20 # fast",
        "```sh\nme@box:~$ llama-server -m 'my model.gguf' \\ -c 8192\n  -ngl 20\n```",
        "`llama-server -m 'my model.gguf' -c 8192 -ngl 20`",
        "-m 'my model.gguf' -c 8192 -ngl 20",
        "cmake --build b --target llama-server; numactl -N 0 b/llama-server -m 'my model.gguf' -c 8192 -ngl 20",
        "env LLAMA_ARG_CTX_SIZE=1 LLAMA_ARG_MODEL='my model.gguf' llama-server -c 8192 -ngl 20",
        "export LLAMA_ARG_CTX_SIZE=8192\nllama-server -m 'my model.gguf' -ngl 20",
        "$env:LLAMA_ARG_CTX_SIZE = \"8192\"; .\\llama-server.exe -m 'my model.gguf' -ngl 20",
        "set \"LLAMA_ARG_CTX_SIZE=8192\"\r\nC:\\ai>llama-server -m \"my model.gguf\" -ngl 20",
        "docker run --rm -it --gpus all --name llama-server -e LLAMA_ARG_CTX_SIZE=8192 llama.cpp:server -m 'my model.gguf' -ngl 20",
        "podman run llama.cpp:full-cuda --server -m 'my model.gguf' -c 8192 -ngl 20",
    ] {
        assert_eq!((import(text).model, flags(text)), (file("my model.gguf"), "-c 8192 -ngl 20".into()), "{text}");
        assert_eq!(codes(text), [""; 0], "{text}");
        assert!(is_command(text), "{text}");
    }
}

#[test]
fn paths_and_patterns_keep_their_characters() {
    for path in [r"C:\Users\O'Neil\$x\m.gguf", r"..\..\models\_a.gguf", r"\\nas\share\m.gguf", r"models\new\m.gguf"] {
        assert_eq!(import(&format!("llama-server -m {path} -c 1")).model, file(path));
        assert_eq!(import(&format!("llama-server -m \"{path}\" -c 1")).model, file(path));
    }
    assert_eq!(
        flags(r#"llama-server -ot "blk\.(1|2)\\.ffn$=CPU" -ot (a|b)=CPU"#),
        r"-ot blk\.(1|2)\.ffn$=CPU -ot (a|b)=CPU"
    );
    assert_eq!(flags(r#"llama-server -j "{\"a\": 1}""#), r#"-j {"a": 1}"#);
    let mounted =
        import("docker run -v /data/gguf:/models:ro llama.cpp:server -m /models/m.gguf --mmproj /models/p.gguf");
    assert_eq!((mounted.model, &*mounted.companions[0].source), (file("/data/gguf/m.gguf"), "/data/gguf/p.gguf"));
}

#[test]
fn nothing_is_expanded() {
    let text = "llama-server -m $HOME/m.gguf -c ${CTX} -t $(nproc | head -1) -ngl %LAYERS% --port `pick --free` -ub 64";
    assert_eq!(import(text).model, file("$HOME/m.gguf"));
    assert_eq!(flags(text), "-ub 64 --port `pick --free`");
    assert!(import(text).notes[0].message.ends_with("-m, -c, -t, -ngl, --port."));
}

#[test]
fn older_spellings_are_translated_with_a_note() {
    for (old, new) in [
        ("-fa -c 512", "-fa on -c 512"),
        ("--no-mmap", "--load-mode none"),
        ("--mlock", "--load-mode mmap+mlock"),
        ("--mlock --no-mmap", "--load-mode mlock"),
        ("-sm row", "-sm layer"),
        ("--draft-max 16 --draft-min 4", "--spec-draft-n-max 16 --spec-draft-n-min 4"),
    ] {
        let text = format!("llama-server {old} --fit off");
        assert_eq!((flags(&text), codes(&text)[0]), (new.to_owned(), "flag-translated"));
    }
    assert_eq!(import("llama-server --lora-scaled a.gguf 0.5").companions[0].scale, Some(0.5));
}

#[test]
fn a_chat_has_one_slot_and_loses_what_the_server_refuses() {
    let text = "./llama-cli -m m.gguf -p '-c 1 --no-mmap' -cnv --color -c 512 -ngl 9 --temp 0.6";
    assert_eq!(flags(text), "-c 512 -ngl 9 --temp 0.6 -np 1");
    assert_eq!(codes(text), ["flag-dropped", "one-slot"]);
    assert_eq!(flags("llama-cli -np 2"), "-np 2");
}

#[test]
fn variables_follow_the_runtime() {
    assert_eq!(flags("LLAMA_ARG_NO_KV_OFFLOAD=0 LLAMA_ARG_KV_OFFLOAD=1 llama-server"), "-nkvo");
    assert_eq!(
        flags("LLAMA_ARG_SWA_FULL=0 LLAMA_ARG_JINJA=false LLAMA_ARG_UBATCH=64 llama-server"),
        "-ub 64 --no-jinja"
    );
    assert_eq!(flags("LLAMA_ARG_NO_MMAP=1 llama-server"), "--load-mode none");
    assert_eq!(codes("CUDA_VISIBLE_DEVICES=1 LANG=C llama-server --fit off"), ["variable-ignored"]);
    let text = "HF_TOKEN=hf_secret llama-server -hf a/b:Q4_0 -hff c.gguf -m cache.gguf --hf-token=hf_secret";
    let hub = NamedModel::Hub { repository: "a/b:Q4_0".into(), file: Some("c.gguf".into()), with_projector: true };
    assert_eq!(import(text).model, Some(hub));
    assert!(!format!("{:?}", import(text)).contains("hf_secret"));
}

#[test]
fn other_text_is_refused_with_its_cause() {
    let error = |text: &str| import_command(text).expect_err("it is refused");
    assert_eq!(error("git clone llama3"), ImportError::NoCommand);
    assert_eq!(error("docker run nginx -c 1"), ImportError::NoCommand);
    assert_eq!(error("llama-server -m 'a"), ShellError::OpenQuote('\'').into());
    assert_eq!(error(&"a".repeat(MAX_LINE_BYTES + 1)), ShellError::TooLong.into());
    assert!(error("llama-server -ctk q9").to_string().contains("q8_0"));
    for source in ["owner/llama-server", "https://host/a/tree/main", "/srv/main - copy/m.gguf", "C:\\it's\\m.gguf"] {
        assert!(!is_command(source), "{source}");
    }
}

#[test]
fn any_program_s_line_is_split() {
    let line = ShellLine::find("A=1 bin/sd-cli.exe -p 'a cat' > log", |name| name == "sd-cli");
    let line = line.expect("it splits").expect("it is there");
    assert_eq!((line.variables, line.words), (vec![("A".into(), "1".into())], vec!["-p".into(), "a cat".into()]));
}

fn hostile(rng: &mut Rng) -> String {
    (0..rng.usize(1..8)).map(|_| HOSTILE[rng.usize(..HOSTILE.len())]).collect()
}

fn random_value(rng: &mut Rng, setting: &Setting) -> String {
    match &setting.kind {
        Kind::Count { min, max, .. } => rng.i64(*min..=*max).to_string(),
        Kind::Decimal { .. } => (rng.f64() + 0.01).to_string(),
        // `row` is translated on import.
        Kind::Choice { options, .. } => options[rng.usize(..options.len())].replace("row", "layer"),
        Kind::Switch { off_flags, .. } => if off_flags.is_empty() || rng.bool() { "on" } else { "off" }.to_owned(),
        Kind::Number { is_whole, .. } => (f64::from(rng.u16(..)) / if *is_whole { 1.0 } else { 100.0 }).to_string(),
        Kind::Sizes { .. } => rng.u8(1..).to_string(),
        Kind::Text { example } | Kind::List { example } => format!("{example}{}x", hostile(rng)),
        _ => format!("x{}", hostile(rng)),
    }
}

#[test]
fn an_exported_command_imports_as_it_was() {
    let names =
        ["Llama-3.1-8B-Q4_K_M", SMALL, "LoRA-r32-Llama-3.1-8B-F16", "Gemma-3-27B-Q4_K_M", "mmproj-Gemma-3-27B-F16"];
    let headers = names.map(support::header);
    let mut rng = Rng::with_seed(5);
    for _ in 0..300 {
        let (main, companions) = if rng.bool() { (0, 1..3) } else { (3, 4..5) };
        let named = |index: usize, rng: &mut Rng| {
            Arc::new(Model::new(hostile(rng), headers[index].clone(), Vec::new()).expect("a valid model"))
        };
        let mut workload = Workload::new(named(main, &mut rng));
        for index in companions.take(rng.usize(..3)) {
            let scale = (index == 2 && rng.bool()).then(|| rng.f64());
            workload.attach(named(index, &mut rng), scale).expect("it pairs");
        }
        let mut settings = Settings::default();
        for _ in 0..rng.usize(..12) {
            let is_round = |setting: &&Setting| setting.is_exported() && !setting.flags.is_empty();
            let setting = rng
                .choice(Loader::llama_cpp().settings().iter().filter(is_round).collect::<Vec<_>>())
                .expect("a setting");
            settings.set_typed(setting.id, &random_value(&mut rng, setting)).expect("the value is valid");
        }
        settings.add_other_flags(Argument::all_typed(&["--alias", &hostile(&mut rng), "--jinja"]));
        let expected: Vec<_> = workload.companions().iter().map(|it| (it.role, &it.model.location, it.scale)).collect();
        for shell in Shell::ALL {
            let line = crate::support::line_in(shell, &workload, &settings);
            let back = import(&line);
            assert_eq!((&back.model, &back.settings), (&file(&workload.model.location), &settings), "{line}");
            assert_eq!(back.companions.iter().map(|it| (it.role, &it.source, it.scale)).collect::<Vec<_>>(), expected);
            assert_eq!(back.notes, [], "{line}");
        }
    }
}

#[test]
fn another_posix_reader_agrees_and_noise_never_panics() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..3000 {
        let words = vec![hostile(&mut rng), hostile(&mut rng)];
        assert_eq!(shlex::split(&Shell::Posix.join(&words)).as_ref(), Some(&words));
        import_command(&format!("{} llama-server {}", words[0], words[1])).ok();
    }
}

#[test]
fn reports_hide_keys_and_keep_text_as_text() {
    let mut header = support::header(SMALL);
    header.metadata.insert("general.name".into(), Value::Text("a|`b`<img>\n# [c](d)\u{1b}".into()));
    let workload = Workload::new(Model::new("x\n```\n.gguf".into(), header, Vec::new()).expect("a valid model"));
    let settings = support::settings("--api-key=sesame --proxy-token sesame");
    let result = estimate(&workload, &settings, &support::machine(&[8192])).expect("an estimate");
    let report = markdown::estimate(Shell::Posix, &workload, &result, 0);
    assert!(report.starts_with("# a\\|\\`b\\`&lt;img&gt;"), "{report}");
    assert!(!report.contains('\u{1b}') && report.lines().filter(|line| line.starts_with("```")).count() == 2);
    for shared in [report, json::estimate(Shell::Posix, &workload, &result, 0, None).to_string()] {
        assert!(!shared.contains("sesame") && shared.contains("Keys are hidden"), "{shared}");
    }
    assert!(crate::support::line(&workload, &result).contains("--api-key sesame"));
}

#[test]
fn the_command_line_takes_a_shell_and_writes_markdown() {
    let dir = tempfile::tempdir().expect("a folder");
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_willfit"))
        .env("WILLFIT_CONFIG_DIR", dir.path())
        .arg("estimate")
        .arg(support::model_file(dir.path(), SMALL))
        .args(["--gpu", "8GiB", "--ram", "16GiB", "--markdown", "--shell", "PowerShell", "--", "-a", "it's"])
        .output()
        .expect("it runs");
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(["| RAM | ", "```powershell\n", "-a 'it''s'"].iter().all(|part| report.contains(part)), "{report}");
}
