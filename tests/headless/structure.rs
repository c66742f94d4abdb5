//! Models are read by their structure, and what is not understood is said.

use willfit::estimate::{Estimate, Workload};
use willfit::format::{Header, Value};
use willfit::frontend::estimate;
use willfit::model::Model;

use crate::support;

fn estimate_of(header: Header) -> Estimate {
    let workload = Workload::new(Model::new("model.gguf".into(), header, Vec::new()).expect("a valid model"));
    estimate(&workload, &support::settings("-c 16384 -ngl 20"), &support::machine(&[24576])).expect("an estimate")
}

fn under_a_new_name(name: &str) -> Header {
    let mut header = support::header(name);
    let old = format!("{}.", header.metadata["general.architecture"]);
    let rename = |key: String| key.strip_prefix(&old).map_or(key.clone(), |rest| format!("novel.{rest}"));
    header.metadata = header.metadata.into_iter().map(|(key, value)| (rename(key), value)).collect();
    header.metadata.insert("general.architecture".into(), Value::Text("novel".into()));
    header
}

#[test]
fn a_new_architecture_of_known_blocks_comes_out_the_same() {
    for name in ["Qwen3-30B-A3B-Q4_K_M", "Qwen3.5-9B-Q4_K_M", "GLM-4.7-Flash-Q8_0", "Mamba-2.8B-F16", "LFM2-1.2B-Q8_0"]
    {
        let renamed = estimate_of(under_a_new_name(name));
        assert_eq!(renamed.devices, estimate_of(support::header(name)).devices, "{name}");
        assert!(!renamed.is_approximate(), "{name}");
    }
}

#[test]
fn a_window_without_a_pattern_is_approximate() {
    assert!(estimate_of(under_a_new_name("Gemma-3-27B-Q4_K_M")).is_approximate());
}

#[test]
fn tensors_that_no_block_explains_are_counted_and_named() {
    let mut header = support::header("Llama-3.2-1B-Q8_0");
    let known = estimate_of(header.clone());
    let extra = willfit::format::Tensor { name: "blk.3.hologram.weight".into(), ..header.tensors[2].clone() };
    let extra_bytes = extra.bytes;
    header.tensors.push(extra);
    let result = estimate_of(header);
    assert_eq!(result.devices[1].usage.weights, known.devices[1].usage.weights + extra_bytes);
    assert!(result.is_approximate() && result.warnings[0].message.contains("blk.*.hologram.weight"));
}

#[test]
fn an_encoder_decoder_is_refused_where_the_runtime_aborts() {
    let workload = Workload::new(support::model("Flan-T5-Large-F16"));
    let loads = |flags| estimate(&workload, &support::settings(flags), &support::machine(&[24576])).is_ok();
    assert!(loads("-fa off") && loads("-np 1"));
    assert!(!loads("-c 512") && !loads("-np 2 -fa off"));
}

#[test]
fn keys_that_disagree_with_the_tensors_mean_a_damaged_file() {
    for (name, key, value, told) in [
        ("Llama-3.2-1B-Q8_0", "block_count", 32, "no tensors of layer 16"),
        ("Mamba-2.8B-F16", "block_count", 8, "has tensors of layer"),
        ("Llama-3.2-1B-Q8_0", "attention.head_count_kv", 1, "attn_k.weight should have 64 rows, but it has 512"),
        ("Qwen3-8B-Q4_K_M", "attention.value_length", 64, "attn_v.weight"),
        ("Qwen3-8B-Q4_K_M", "embedding_length", 8192, "is made for 4096"),
        ("Falcon-7B-Q4_K_M", "attention.head_count_kv", 8, "attn_qkv.weight"),
        ("Mixtral-8x7B-Q4_K_M", "expert_count", 4, "hold 8 experts"),
    ] {
        let changed = |mut header: Header| {
            let key = format!("{}.{key}", header.metadata["general.architecture"]);
            header.metadata.insert(key, Value::Integer(value));
            header
        };
        let error = Model::new("m.gguf".into(), changed(support::header(name)), Vec::new()).expect_err(key).to_string();
        assert!(error.contains(told) && error.contains("damaged"), "{error}");
        // An architecture that is new may have a rule of its own.
        assert!(support::warning_codes(&estimate_of(changed(under_a_new_name(name)))).contains(&"shape-mismatch"));
    }
}

#[test]
fn no_real_model_looks_damaged() {
    for name in support::model_names() {
        assert!(support::model(&name).warnings.iter().all(|it| support::code(it) != "shape-mismatch"), "{name}");
    }
}
