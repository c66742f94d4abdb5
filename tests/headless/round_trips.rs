//! Seeded values, written as a program or a person writes them, are read back as they were.

use fastrand::Rng;
use serde_json::json;
use willfit::frontend::llama_server::load_log::LoadLog;
use willfit::frontend::runtime::{Address, Measured, ReportedMemory};
use willfit::frontend::{NamedModel, export, import_command};
use willfit::hardware::Dollars;
use willfit::hardware::prices::{OwnPrice, OwnPrices};
use willfit::open::search::ResultsPage;
use willfit::run::Programs;
use willfit::settings::key;
use willfit::shell::Shell;
use willfit::store::Store;
use willfit::units::{GIB, MIB};

use crate::support::checkpoints::{mlx_config, model, on_a_mac};
use crate::support::replies::{OLLAMA_NAME, Player};

fn name(rng: &mut Rng) -> String {
    (0..rng.usize(1..12)).map(|_| rng.alphanumeric()).collect()
}

/// As a service manager or a container shows it, and as any system saves it.
fn captured(log: &str, rng: &mut Rng) -> String {
    let prefix = rng.choice(["", "llm-1  | ", "Dec 01 10:00:00 box llm[7]: "]).expect("a prefix");
    let end = rng.choice(["\n", "\r\n", "\r"]).expect("a line end");
    let lines = log.lines().map(|line| format!("{prefix}{line}{end}"));
    [if rng.bool() { "\u{feff}" } else { "" }.to_owned()].into_iter().chain(lines).collect()
}

#[test]
fn each_program_s_log_gives_back_its_settings() {
    let mut rng = Rng::with_seed(21);
    for _ in 0..60 {
        let (context, layers, path) = (256 * rng.u64(1..512), rng.u64(1..99), format!("/m/{}.gguf", name(&mut rng)));
        let ollama =
            format!("msg=\"starting llama-server\" cmd=\"a --model {path} --port 1 -c {context} -ngl {layers}\"");
        let kobold = format!("Namespace(model_param='{path}', contextsize={context}, gpulayers={layers}, lora=None)");
        let lm_studio = format!(
            "[LM Studio] GPU Configuration:\nraw num offload layers '{layers}' and context length '{context}':"
        );
        let vllm = format!("non-default args: {{'model_tag': '{path}', 'max_model_len': {context}}}");
        for (log, has_model, has_layers) in
            [(ollama, true, true), (kobold, true, true), (lm_studio, false, true), (vllm, true, false)]
        {
            let log = captured(&format!("starting\n{log}\nready"), &mut rng);
            let read = import_command(&log).expect("it is read");
            assert_eq!(read.settings.count(key::CONTEXT), Some(context), "{log}");
            assert_eq!(read.settings.count(key::GPU_LAYERS), has_layers.then_some(layers), "{log}");
            assert_eq!(read.model, has_model.then(|| NamedModel::File(path.clone())), "{log}");
        }
    }
}

#[test]
fn a_load_log_gives_back_its_sizes() {
    let mut rng = Rng::with_seed(22);
    for _ in 0..60 {
        let sizes @ [weights, cache, compute] = [(); 3].map(|()| rng.u64(1..90_000));
        let buffers = format!(
            "load_tensors: CUDA0 model buffer size = {weights}.00 MiB\nllama_kv_cache: CUDA0 KV buffer size = {cache}.00 MiB\n\
             sched_reserve: CUDA0 compute buffer size = {compute}.00 MiB"
        );
        let table = format!("a: |   - CUDA0 (Card) | 1 = 2 + (3 = {weights} + {cache} + {compute}) + 4 |");
        let vllm = format!(
            "Model loading took {weights} GiB\nAvailable KV cache memory: {cache} GiB\nuses {compute} GiB for peak activation"
        );
        for (log, unit) in [(buffers, MIB), (table, MIB), (vllm, GIB)] {
            let log = captured(&log, &mut rng);
            assert_eq!(LoadLog::parse(&log).expect("it is read").devices["CUDA0"], sizes.map(|it| it * unit), "{log}");
        }
    }
}

#[test]
fn any_mlx_line_comes_back_as_it_went() {
    let options: [&[&str]; 5] = [
        &["-q", "-q --q-bits 3 --q-group-size 32", "-q --q-mode mxfp4"],
        &["--kv-bits 8", "--kv-bits 4 --kv-group-size 32"],
        &["--max-tokens 77"],
        &["--temp 0.5", "--prefill-step-size 512"],
        &["--port 9000"],
    ];
    let (mut rng, model) = (Rng::with_seed(23), model(&mlx_config("Qwen3-8B"), None));
    for _ in 0..30 {
        let flags: Vec<&str> = options.iter().filter_map(|it| it.get(rng.usize(..it.len() * 2)).copied()).collect();
        let planned = on_a_mac(model.clone(), 96, &flags.join(" "));
        for shell in Shell::ALL {
            let line = export(&planned.workload, &planned.settings).line(shell);
            let back = import_command(&line).expect("it is read").settings;
            assert_eq!(export(&planned.workload, &back).line(shell), line);
        }
    }
}

#[test]
fn search_results_and_addresses_come_back() {
    let mut rng = Rng::with_seed(24);
    for _ in 0..60 {
        let (id, downloads) = (format!("{}/{}-GGUF", name(&mut rng), name(&mut rng)), rng.u64(..1 << 40));
        let page: ResultsPage = serde_json::from_value(json!([{ "id": id, "downloads": downloads }])).expect("a page");
        assert_eq!(page.models().map(|it| (it.name().to_owned(), it.downloads)).collect::<Vec<_>>(), [(id, downloads)]);

        let host = [name(&mut rng), format!("10.0.0.{}", rng.u8(..)), format!("fe80::{}", rng.u8(1..))];
        let mut address = Address::new(&host[rng.usize(..3)], rng.u16(1..)).expect("an address");
        address.prefix = if rng.bool() { name(&mut rng) } else { String::new() };
        assert_eq!(Address::from_link(&address.to_string(), 1), Ok(address));
    }
}

#[test]
fn prices_and_programs_come_back_as_they_were_kept() {
    let (folder, mut rng) = (tempfile::tempdir().expect("a folder"), Rng::with_seed(25));
    let (store, mut prices, mut programs) = (Store::at(folder.path()), OwnPrices::default(), Programs::default());
    for _ in 0..10 {
        let name = format!("{} \"é\\", name(&mut rng));
        let price: Dollars = format!("{}.{:02}", rng.u32(..99_999), rng.u8(..100)).parse().expect("a price");
        prices.prices.keep(OwnPrice { name: name.clone(), price });
        programs.programs.insert(name.clone(), name.into());
        store.update(|kept| *kept = prices.clone()).and(store.update(|kept| *kept = programs.clone())).expect("kept");
        assert_eq!((store.load().ok(), store.load().ok()), (Some(prices.clone()), Some(programs.clone())));
    }
}

#[test]
fn each_runtime_s_timings_come_back() {
    let ([llama, kobold, ollama], mut rng) = (["llama.cpp", "KoboldCpp", "Ollama"].map(Player::of), Rng::with_seed(26));
    for _ in 0..20 {
        let (read, written, seconds) = (rng.u64(2..9000), rng.u64(2..99), 1_u64 << rng.u8(..4));
        let [prompt, generation] = [read, written].map(|tokens| tokens as f64 / seconds as f64);
        let timed = Measured { generation, prompt, generated_tokens: written, prompt_tokens: read };

        let timings = json!({
            "prompt_n": read, "prompt_per_second": prompt, "predicted_n": written, "predicted_per_second": generation,
        });
        assert_eq!(llama.play(&json!({ "timings": timings }).to_string()), Some((timed, None)));

        let last = json!({
            "last_input_count": read, "last_process_speed": prompt, "last_token_count": written, "last_eval_speed": generation,
        });
        assert_eq!(kobold.play(&format!("{{}}\0{last:#}")), Some((timed, None)));

        let (total, nanoseconds) = (rng.u64(1..1 << 40), seconds * 1_000_000_000);
        let memory = ReportedMemory { total, on_gpus: rng.u64(..=total) };
        let running = json!({ "models": [{ "name": OLLAMA_NAME, "size": total, "size_vram": memory.on_gpus }] });
        let counts = json!({
            "prompt_eval_count": read, "prompt_eval_duration": nanoseconds, "eval_count": written, "eval_duration": nanoseconds,
        });
        let script = [json!({ "version": "0.33.0" }), json!({}), json!({}), json!({}), json!({}), running, counts];
        assert_eq!(ollama.play(&script.map(|reply| reply.to_string()).join("\0")), Some((timed, Some(memory))));
    }
}
