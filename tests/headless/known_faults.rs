//! Mistakes that users have reported in other estimators. Figures in bytes are llama.cpp's own.

use crate::support::{assert_near, buffers, estimate, warning_codes};
use willfit::estimate::Workload;
use willfit::format::TensorType;
use willfit::hardware::{GpuMemory, Machine, parse_gpu};
use willfit::units::{GIB, MIB};

use crate::support;

const ROOMY: &[u64] = &[49152];

fn cache_mib(name: &str, flags: &str) -> f64 {
    estimate(name, ROOMY, flags).components[0].usage.cache as f64 / MIB as f64
}

fn mac(limit: Option<u64>) -> Machine {
    let (mut gpu, ram) = parse_gpu("Apple M1 Max (32-core GPU):32GB", None).expect("it is in the catalogue");
    gpu.memory = GpuMemory::Unified { limit };
    Machine { ram: ram.expect("its memory is the machine's"), gpus: vec![gpu] }
}

#[test]
fn a_hybrid_caches_only_its_attention_layers() {
    assert_eq!(cache_mib("Qwen3.5-35B-A3B-Q4_K_M", "-c 32768 -np 1"), 640.0 + 62.8125);
    assert_eq!(cache_mib("Qwen3.6-27B-MTP-Q5_K_M", "-c 262144"), 16384.0 + 598.5);
}

#[test]
fn a_hybrid_that_runs_is_not_refused() {
    let result = estimate("Qwen3.5-9B-Q4_K_M", &[12288], "-c 110000");
    assert_near(buffers(&result, 1), [5_046_011_904, 3_817_865_216, 223_555_840]);
    assert!(result.fits());
}

#[test]
fn per_layer_head_counts_are_summed() {
    assert_eq!(cache_mib("LFM2-1.2B-Q8_0", "-c 32768").floor(), 384.0);
    assert_eq!(cache_mib("Nemotron-Super-49B-IQ3_M", "-c 32768"), 6272.0);
}

#[test]
fn new_tensor_types_have_their_own_sizes() {
    let bytes = ["MXFP4", "NVFP4", "Q1_0", "Q2_0", "F8_E4M3"]
        .map(|name| TensorType::from_name(name).map(|kind| kind.bytes_for(1024)));
    assert_eq!(bytes, [544, 576, 144, 288, 1024].map(Some));
}

#[test]
fn an_encoder_with_a_large_micro_batch_needs_gigabytes() {
    let flags = "-c 8192 -b 8192 -ub 8192 --embedding -fa off --rope-scaling yarn --rope-freq-scale 0.75";
    assert_near(buffers(&estimate("Nomic-Embed-v1.5-F16", ROOMY, flags), 1), [226_646_016, 0, 3_640_921_088]);
}

#[test]
fn windowed_layers_cache_their_window_and_scratch_follows_flash_attention() {
    let gemma = |flags| buffers(&estimate("Gemma-3-27B-Q4_K_M", ROOMY, flags), 1);
    assert_near(gemma("-c 128000 -ctk q8_0"), [16_540_205_440, 9_535_094_784, 714_653_824]);
    assert_near(gemma("-c 85000 -ctk q8_0 -fa off"), [16_540_205_440, 6_853_689_344, 5_831_671_936]);
}

#[test]
fn a_full_window_cache_is_reserved_only_when_asked_for() {
    assert_eq!(cache_mib("gpt-oss-20b-MXFP4", "-c 262144 -np 32"), 6720.0);
    assert_eq!(cache_mib("gpt-oss-20b-MXFP4", "-c 262144 -np 32 --swa-full"), 12288.0);
}

#[test]
fn one_layer_in_ram_enlarges_the_gpus_compute_buffer() {
    let qwen = |flags| buffers(&estimate("Qwen3-30B-A3B-Q4_K_M", ROOMY, flags), 1);
    assert_near(qwen("-c 8192 -ngl 49"), [18_375_698_432, 805_306_368, 96_614_528]);
    assert_near(qwen("-c 8192 -ngl 48"), [17_972_101_888, 788_529_152, 266_342_656]);
}

#[test]
fn every_expert_counts_and_the_device_that_is_over_is_named() {
    let result = estimate("Gemma-4-26B-A4B-Q4_K_M", &[8192], "");
    assert!(result.devices[1].usage.weights > 15 * GIB && result.devices[0].fits);
    assert!(result.verdict().headline.starts_with("Does not fit: 8.00 GiB GPU is over by "));
}

#[test]
fn one_card_can_be_over_while_the_total_fits() {
    let result = estimate("Qwen3-30B-A3B-Q4_K_M", &[8720, 24576], "-c 8192 -ngl 99 -ts 1,1");
    assert_eq!(result.devices.iter().map(|device| device.fits).collect::<Vec<_>>(), [true, false, true]);
    assert!(estimate("Qwen3-30B-A3B-Q4_K_M", &[8720, 24576], "-c 8192 -ngl 99").fits());
}

#[test]
fn a_mac_offers_its_working_set_and_not_all_its_ram() {
    let on = |machine| {
        let workload = Workload::new(support::model("Gemma-3-27B-Q4_K_M"));
        willfit::frontend::estimate(&workload, &support::settings("-c 98304 -np 1"), &machine).expect("an estimate")
    };
    let (by_default, raised) = (on(mac(None)), on(mac(Some(26000 * MIB))));
    assert_eq!([by_default.devices[1].capacity, raised.devices[1].capacity], [25559 * MIB, 26000 * MIB]);
    assert_eq!((raised.devices[0].capacity, raised.devices[0].shared_with_gpus), (29 * GIB, raised.devices[1].total));
    assert!(warning_codes(&on(mac(Some(20000 * MIB)))).contains(&"raise-gpu-share"));
}

#[test]
fn declared_head_sizes_and_the_compute_buffer_count() {
    let result = estimate("DeepSeek-V2-Lite-Q4_K_M", ROOMY, "-c 32768");
    assert_near(buffers(&result, 1), [10_249_496_192, 9_059_696_640, 1_346_386_048]);
    assert!(warning_codes(&result).contains(&"flash-attention-off"));
}

#[test]
fn a_quantised_cache_is_priced_as_such() {
    let two_cards = estimate("Qwen2.5-7B-Q4_K_M", &[24576, 24576], "-c 262144 -ctk q8_0 -ctv q8_0");
    assert_near(buffers(&two_cards, 1), [2_092_873_728, 4_279_418_880, 1_752_227_840]);
    assert_near(buffers(&two_cards, 2), [2_277_685_248, 3_708_829_696, 1_686_151_680]);
    let one_card = estimate("Mistral-Small-3.2-24B-IQ4_XS", &[24576], "-c 24576 -ctk q8_0 -ctv q8_0");
    assert_near(buffers(&one_card, 1), [12_394_516_480, 2_142_371_840, 268_843_136]);
}

#[test]
fn drafting_with_prediction_layers_adds_weights_state_and_a_context() {
    let result = estimate("Qwen3.6-27B-MTP-Q5_K_M", ROOMY, "-c 8192 --spec-type draft-mtp");
    let [model, draft] = [0, 1].map(|index| result.components[index].by_device[1]);
    assert_eq!((model.weights, model.cache), (18_650_626_048, 3_047_161_856));
    assert_eq!((result.components[1].name, draft.weights, draft.cache), ("draft", 0, 32 * MIB));
    assert!(draft.compute > 100 * MIB);
}

#[test]
fn an_override_that_moves_nothing_is_named() {
    let warnings = |flags| support::estimate("Llama-3.2-1B-Q8_0", &[8192], flags).warnings;
    let unmatched = warnings(r"-c 512 -ot ffn_up=CPU,exps=CPU -ot blk\.99\.=CPU");
    assert!(unmatched[0].message.contains(r#"override "exps", "blk\.99\.", so"#), "{unmatched:?}");
    assert!(warnings("-c 512 -ot ffn_up=CPU").iter().all(|it| support::code(it) != "unmatched-override"));
}

#[test]
fn a_name_that_the_command_cannot_carry_gets_a_warning() {
    let codes = |model: &str, adapter: &str| {
        let named = |outline, path: &str| willfit::model::Model::new(path.into(), support::header(outline), Vec::new());
        let mut workload = willfit::estimate::Workload::new(named("Llama-3.1-8B-Q4_K_M", model).expect("a model"));
        workload.attach(named("LoRA-r32-Llama-3.1-8B-F16", adapter).expect("an adapter"), Some(0.5)).expect("it pairs");
        let estimate =
            willfit::frontend::estimate(&workload, &support::settings("-c 512"), &support::machine(&[24576]));
        estimate.expect("an estimate").warnings.iter().map(support::code).collect::<Vec<_>>()
    };
    assert!(codes("a\tb.gguf", "l.gguf").contains(&"unprintable-name"));
    assert!(codes("a.gguf", "l\u{fffd}.gguf").contains(&"unprintable-name"));
    assert!(codes("a.gguf", r"C:\l.gguf").contains(&"runtime-refuses"));
    assert!(!codes("é 模.gguf", "l.gguf").iter().any(|code| ["unprintable-name", "runtime-refuses"].contains(code)));
}

#[test]
fn the_pieces_of_a_cut_up_file_are_to_be_joined() {
    let dir = tempfile::tempdir().expect("a folder");
    let start = support::gguf_writer::Writer::default().encode(&support::header("Llama-3.2-1B-Q8_0")).0;
    let open = |path| willfit::open::open(&willfit::open::Source::Path(path));
    let [first, second] = ["m.gguf.part1of2", "m.gguf.part2of2"].map(|name| dir.path().join(name));
    std::fs::write(&first, start).and_then(|()| std::fs::write(&second, [7; 64])).expect("the folder is writable");
    let errors = [second, dir.path().to_owned()].map(|path| open(path).expect_err("it has no header").to_string());
    for message in errors.into_iter().chain([open(first).expect("it has the header").warnings.remove(0).message]) {
        assert!(message.contains("join them in order into m.gguf"), "{message}");
    }
}
