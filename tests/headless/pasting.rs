//! Commands as they are really pasted: out of guides, messages, units and Compose files.

use fastrand::Rng;
use willfit::frontend::{ImportError, NamedModel, import_command, is_command, parse_flags};
use willfit::settings::Loader;
use willfit::shell::{MAX_LINE_BYTES, ShellError};

use crate::commands::{codes, file, flags, import};
use crate::support;

const UNIT: &str = "[Unit]\nDescription=Bob's llama-server\n\n[Service]\nExecStartPre=/bin/sleep 1\n\
    ExecStart=-/opt/llama-server -m \"${FOLDER}/m.gguf\" \\\n# a comment\n  $OFFLOAD\n\
    Environment=\"LLAMA_ARG_CTX_SIZE=8192\" FOLDER=/data\nEnvironment=\"OFFLOAD=-ngl 20\"\n\n[Install]\nAlias=llm.service\n";
const COMPOSE: &str = "services:\n  web:\n    image: nginx\n    command: -c nginx.conf\n  llama-server:\n    \
    image: ghcr.io/ggml-org/llama.cpp:server-cuda\n    volumes:\n      - /data:/models:ro\n    \
    command: >\n      -m /models/m.gguf\n      -c 8192\n    environment:\n      LLAMA_ARG_N_GPU_LAYERS: 20\n    \
    ports:\n      - \"8080:8080\"\n";

fn sorted_flags(text: &str) -> String {
    flags(text).replace("-ngl 20 -c 8192", "-c 8192 -ngl 20")
}

#[test]
fn a_command_is_found_in_whatever_wraps_it() {
    for text in [
        "llama-server –m /data/m.gguf –c 8192 ‐‐n‑gpu‑layers 20",
        "llama-server -m /data/m.gguf\n  —ctx-size 8192\n  −ngl 20",
        "C:\\ai>llama-server.exe ^\r\nMore? -m /data/m.gguf^\r\nMore?   -c 8192 ^ More? -ngl 20",
        "llama-server\\ -m /data/m.gguf\\ -c 8192^ -ngl 20",
        "llama-server -m /data/m.gguf \\\r -c 8192\r -ngl 20\r",
        "Here's mine:\n```bash\nllama-server -m '/data/m.gguf' -c 8192 -ngl 20\n```\nIt's on a 27\" screen.",
        "Here's mine: ```llama-server -m /data/m.gguf -c 8192 -ngl 20```",
        "It's like this, on my parents' PC:\nllama-server -m '/data/m.gguf' -c 8192 -ngl 20",
        "I run `llama-server -m /data/m.gguf -c 8192 -ngl 20`, and it's slow.",
        "> llama-server -m /data/m.gguf \\\n> -c 8192\n> -ngl 20",
        "docker run -v /data:/m img bash -c \"cd /app && ./llama-server -m /m/m.gguf -c 8192 -ngl 20\"",
        "docker run --entrypoint sh llama.cpp:full -lc 'export LLAMA_ARG_CTX_SIZE=8192; llama-server -m /data/m.gguf -ngl 20'",
        "ssh box 'llama-server -m /data/m.gguf -c 8192 -ngl 20'",
        "Environment=\"LLAMA_ARG_CTX_SIZE=8192\"\nllama-server -m /data/m.gguf -ngl 20",
        "ExecStart=/bin/sh -c 'exec llama-server -m /data/m.gguf -c 8192 -ngl 20'",
        "    command: [\"-m\", /data/m.gguf, -c, 8192, -ngl, \"20\"]",
        "containers:\n- command: [/app/llama-server]\n  args: [-m, /data/m.gguf, -ngl, 20]\n  env:\n  - {name: LLAMA_ARG_CTX_SIZE, value: '8192'}",
        UNIT,
        COMPOSE,
    ] {
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n").replace("\r\r", "\r"))] {
            let read = (import(&text).model, sorted_flags(&text), codes(&text));
            assert_eq!(read, (file("/data/m.gguf"), "-c 8192 -ngl 20".into(), vec![]), "{text}");
            assert!(is_command(&text), "{text}");
        }
    }
}

#[test]
fn other_programs_are_found_in_the_same_wrappings() {
    for text in [
        "services:\n  a:\n    image: vllm/vllm-openai:latest\n    command: a/b –max-model-len 8192\n",
        "docker run --entrypoint bash vllm/vllm-openai -c 'pip install -U x && vllm serve a/b --max-model-len 8192'",
        "[Service]\nExecStart=/opt/venv/bin/vllm serve a/b --max-model-len 8192",
    ] {
        assert_eq!((import(text).settings.loader().name.as_str(), &*flags(text)), ("vLLM", "--max-model-len 8192"));
        assert!(
            matches!(import(text).model, Some(NamedModel::Hub { repository, .. }) if repository == "a/b"),
            "{text}"
        );
    }
}

#[test]
fn a_placeholder_is_a_value_that_has_to_be_filled_in() {
    let text = "llama-server --port <PORT> -ngl 20 -m <path to/model.gguf> -c 8192 --ubatch-size=<N> -t <N> --api-key <KEY> <in >out";
    assert_eq!(import(text).model, file("<path to/model.gguf>"));
    assert_eq!(flags(text), "-ngl 20 -c 8192 --port <PORT> --api-key HIDDEN");
    assert!(import(text).notes[0].message.ends_with("--port, -m, --ubatch-size, -t, --api-key."));
    assert!(import(text).settings.other_flags()[3].is_withheld());
    assert_eq!(codes("koboldcpp --port <PORT> --contextsize 8192"), ["not-expanded"]);
}

#[test]
fn what_is_not_taken_is_named() {
    for (text, named) in [
        ("llama-server -c 8192 -ngl 20 and then it crashes", "and, then, it, crashes"),
        ("docker run --env-file llm.env llama.cpp:server -c 8192 -ngl 20", "llm.env"),
        ("docker run --gpus device=1 llama.cpp:server -c 8192 -ngl 20", "NVIDIA_VISIBLE_DEVICES"),
        ("ExecStart=llama-server -c 8192 -ngl 20\nEnvironmentFile=-/etc/llm", "/etc/llm"),
    ] {
        assert_eq!(flags(text), "-c 8192 -ngl 20");
        assert!(import(text).notes[0].message.contains(named), "{text}");
    }
    assert_eq!(codes("CUDA_VISIBLE_DEVICES=1 sd-cli -m a"), ["variable-ignored"]);
    assert_eq!(codes("koboldcpp --contextsize 1024\nkoboldcpp --gpulayers 1"), ["several-commands"]);
    let broken = import_command(&COMPOSE.replace("    volumes", "   volumes")).expect_err("it is no YAML");
    assert!(matches!(broken, ImportError::Shell(ShellError::Compose(7 | 8))), "{broken}");
}

#[test]
fn dashes_on_willfit_s_own_line_are_hyphens_in_flags_alone() {
    let words = ["–c", "8192", "—n-gpu-layers", "20", "--alias", "–mine"].map(str::to_owned);
    let settings = parse_flags(Loader::llama_cpp(), &words).expect("they are read").settings;
    assert_eq!(support::args(&settings).join(" "), "-c 8192 -ngl 20 --alias –mine");
}

/// Measured on llama-server, whose log then says "loaded multimodal model".
#[test]
fn a_named_projector_is_loaded_despite_no_mmproj() {
    let line = "--mmproj p.gguf --no-mmproj -c 512 -ngl 1";
    let words: Vec<String> = line.split(' ').map(str::to_owned).collect();
    let (typed, pasted) = (parse_flags(Loader::llama_cpp(), &words).expect("they are read"), import(line));
    assert_eq!((&typed.companions, &typed.warnings), (&pasted.companions, &pasted.notes));
    assert!(pasted.companions.len() == 1 && pasted.notes[0].message.contains("so it is counted"));
}

#[test]
fn a_scaled_file_may_be_on_a_windows_drive() {
    for text in [r"llama-server --lora-scaled C:\x.gguf:0.5", r#"llama-server --lora-scaled "C:\x.gguf" 0.5"#] {
        let adapter = &import(text).companions[0];
        assert_eq!((adapter.source.as_str(), adapter.scale), (r"C:\x.gguf", Some(0.5)));
    }
}

#[test]
fn any_words_come_back_from_a_unit_and_from_a_compose_file() {
    const PIECES: [&str; 12] = ["a", "é", " ", "'", "\"", "#", ": ", "%", ";", "- ", "[", ">"];
    let mut rng = Rng::with_seed(17);
    for _ in 0..200 {
        let name: String = (0..rng.usize(1..8)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
        let (path, context) = (format!("/m/{name}.gguf"), rng.u32(1..1 << 20));
        let quoted = serde_json::json!(path);
        for text in [
            format!("Environment=LLAMA_ARG_CTX_SIZE={context}\nExecStart=llama-server -m {quoted}").replace('%', "%%"),
            format!("a:\n  environment: [LLAMA_ARG_CTX_SIZE={context}]\n  command:\n  - -m\n  - {quoted}"),
            format!("a:\n  command: |\n    llama-server -c {context}\n    -m {quoted}\n"),
        ] {
            assert_eq!(import(&text).model, file(&path), "{text}");
            assert!(flags(&text).starts_with(&format!("-c {context}")), "{text}");
        }
    }
}

#[test]
fn a_unit_cannot_grow_past_the_limit_through_its_variables() {
    let text =
        format!("Environment=A={}\nExecStart=llama-server {}", "a".repeat(MAX_LINE_BYTES / 4), "${A} ".repeat(999));
    assert_eq!(import_command(&text).expect_err("it is refused"), ShellError::TooLong.into());
}

#[test]
fn a_settings_file_reads_the_same_out_of_a_message_or_a_web_page() {
    for text in [
        "{\n  \"model_param\": \"/m.gguf\",\n  \"contextsize\": 4096.0\n}",
        "model: /m.gguf\nmax_model_len: 4096",
        "models:\n  a:\n    cmd: llama-server -m /m.gguf -c 4096",
        "[a]\nmodel = \"/m.gguf\"\nc = '4096'",
        "a:\n  environment:\n    LLAMA_ARG_N_GPU_LAYERS:\n  command: -m /m.gguf -c 4096",
        "FROM /m.gguf\nPARAMETER num_ctx 4096",
    ] {
        for text in [format!("Here's mine:\n```text\n{text}\n```\nThanks!"), text.replace(' ', "\u{a0}")] {
            let read = import(&text);
            let context = read.settings.count(willfit::settings::key::CONTEXT);
            assert_eq!((read.model, context), (file("/m.gguf"), Some(4096)), "{text}");
        }
    }
    let with_own_fence = "FROM /m.gguf\nSYSTEM \"\"\"\n```\nFROM other\n```\"\"\"";
    assert_eq!(import(with_own_fence).model, file("/m.gguf"));
}
