use super::*;
use crate::units::MIB;

const DRY_RUN: &str = "\
llama_model_loader: loaded meta data with 30 key-value pairs and 9 tensors from a.gguf
load_tensors: offloaded 9/9 layers to GPU
load_tensors:        CUDA0 model buffer size =     0.00 MiB
llama_context: constructing llama_context
llama_context: n_ctx         = 131072
llama_kv_cache:      CUDA0 KV buffer size =     0.00 MiB
sched_reserve:      CUDA0 compute buffer size =   900.00 MiB
common_memory_breakdown_print: | memory breakdown [MiB] | total   free    self   model   context   compute    unaccounted |
common_memory_breakdown_print: |   - CUDA0 (Card (A+))  | 8000 = 7000 + (9900 =  4000 +    5000 +     900) +       -8900 |
common_memory_breakdown_print: |   - Host               |                  330 =   300 +       0 +      30                |
";

const LOAD: &str = "\
llama_model_loader: loaded meta data with 30 key-value pairs and 9 tensors from a.gguf
print_info: general.name          = Some Model
load_tensors: offloaded 7/9 layers to GPU
load_tensors:   CPU_Mapped model buffer size =   300.00 MiB
load_tensors:   CPU_REPACK model buffer size =   200.00 MiB
load_tensors:        CUDA0 model buffer size =  3800.00 MiB
llama_context: constructing llama_context
llama_context: n_seq_max     = 2
llama_context: n_ctx         = 4096
llama_context: n_ctx_seq     = 2048
llama_context: flash_attn    = auto
llama_context:  CUDA_Host  output buffer size =     1.00 MiB
llama_kv_cache:      CUDA0 KV buffer size =   100.00 MiB
llama_kv_cache: size =  100.00 MiB (  2048 cells,  2 layers,  2/2 seqs), K (q8_0):   35.00 MiB, V (f16):   65.00 MiB
llama_kv_cache:      CUDA0 KV buffer size =    20.00 MiB
llama_memory_recurrent:      CUDA0 RS buffer size =     3.00 MiB
resolve_fused_ops: Flash Attention enabled
resolve_fused_ops: Flash Attention over K/V rows not supported, set to disabled
sched_reserve:      CUDA0 compute buffer size =   150.00 MiB
sched_reserve:  CUDA_Host compute buffer size =    12.00 MiB
sched_reserve:      CUDA0 compute buffer size =   160.00 MiB
~llama_context:      CUDA0 compute buffer size is 160.0000 MiB, matches expectation of 160.0000 MiB
";

fn parse(text: &str) -> LoadLog {
    LoadLog::parse(text).expect("a log")
}

fn mib(log: &LoadLog) -> Vec<(&str, [u64; 3])> {
    log.devices.iter().map(|(name, sizes)| (name.as_str(), sizes.map(|bytes| bytes / MIB))).collect()
}

#[test]
fn caches_add_up_and_dry_runs_and_repeats_do_not() {
    let log = parse(&format!("{DRY_RUN}{DRY_RUN}{LOAD}{DRY_RUN}{LOAD}"));
    assert_eq!(mib(&log), [("Host", [500, 0, 12]), ("CUDA0", [3800, 123, 160])]);
    let expected = LoggedSettings {
        context: Some(4096),
        slots: Some(2),
        gpu_layers: Some(7),
        flash_attention: Some(true),
        cache_type_k: Some("q8_0".into()),
        cache_type_v: Some("f16".into()),
        ..LoggedSettings::default()
    };
    assert_eq!((log.settings, log.model_name.as_deref()), (expected, Some("Some Model")));
}

#[test]
fn a_draft_and_a_projector_add_to_the_model() {
    let projector = "clip_ctx: CLIP using CUDA0 backend\nload_hparams: model size:         800.00 MiB\n\
        alloc_compute_meta:      CUDA0 compute buffer size =   120.00 MiB\n";
    let draft = LOAD.replace("4096", "512");
    let log = parse(&format!("{projector}{LOAD}srv  load_model: loading draft model 'b'\n{DRY_RUN}{draft}{projector}"));
    assert_eq!(mib(&log)[1], ("CUDA0", [8400, 246, 440]));
    assert_eq!(log.companions, [CompanionRole::Draft, CompanionRole::Projector]);
    assert_eq!(log.settings.context, Some(4096));
}

#[test]
fn a_table_is_read_whatever_its_other_columns_hold() {
    let expected = [("CUDA0", [4000, 5000, 900]), ("Host", [300, 0, 30])];
    let variants = [DRY_RUN.to_owned(), DRY_RUN.replace("-8900", "17592186035516"), DRY_RUN.replace("5000", "50\n00")];
    for text in variants.iter().map(String::as_str).chain(["CUDA0 4000 5000 900 \nHost 300 0 30 \n"]) {
        let log = parse(text);
        assert_eq!(mib(&log), expected, "{text}");
        assert!(log.is_summary);
    }
}

#[test]
fn prefixes_colours_and_encodings_change_nothing() {
    let dressed: String = LOAD.lines().map(|line| format!("\x1b[34m0.01.2\x1b[0m I {line}\x1b[0m\r\n")).collect();
    let marked = format!("\u{feff}{dressed}");
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.as_bytes(), &wide] {
        assert_eq!(parse(&read_text(bytes).expect("text")), parse(LOAD));
    }
}

#[test]
fn buffers_belong_to_their_devices() {
    let buffers = ["Vulkan_Host", "ROCm1", "Metal_Mapped", "MTL0_Mapped", "RPC0[my_box:50052]"];
    assert_eq!(buffers.map(line::device_of), ["Host", "ROCm1", "MTL0", "MTL0", "RPC0[my_box:50052]"]);
}

#[test]
fn other_text_and_too_much_of_it_are_refused() {
    assert!(matches!(LoadLog::parse("x: CPU model buffer size = NaN MiB\nsum 1 2 3"), Err(LogError::NoFigures)));
    assert!(matches!(read_text(io::repeat(b'a')), Err(LogError::TooLarge)));
    let many: String = (0..999).map(|index| format!("CUDA{index} 1 2 3\n")).collect();
    assert!(matches!(LoadLog::parse(&many), Err(LogError::TooManyBuffers)));
}

#[test]
fn no_prefix_or_line_end_changes_a_log() {
    let prefixes =
        ["llama-1  | ", "a|", "Dec 01 10:00:00 box llama-server[42]: ", "[pod/a-1/b] 2026-01-01T10:00Z ", "> "];
    for text in [LOAD, DRY_RUN, "CUDA0 4000 5000 900\nHost 300 0 30\n"] {
        for (prefix, end) in prefixes.iter().flat_map(|it| ["\n", "\r\n", "\r", "\r\r\n"].map(|end| (it, end))) {
            let dressed: String = text.lines().map(|line| format!("{prefix}{line}{end}")).collect();
            assert_eq!(parse(&dressed), parse(text), "{dressed:?}");
        }
        let record = |line| format!("{}\n", serde_json::json!({ "log": format!("{line}\n"), "stream": "stderr" }));
        assert_eq!(parse(&text.lines().map(record).collect::<String>()), parse(text));
    }
}
