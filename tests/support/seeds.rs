//! The fuzz targets, and small valid inputs for each to start from.

use serde_json::{Map, Value, json};
use willfit::format::{Header, Tensor, Value as Key};

use super::checkpoints::{config, parsed, rows, table, tensors};
use super::gguf_writer::Writer;
use super::{probes, replies};

type Probe = fn(&[u8]) -> bool;

pub const TARGETS: [(&str, Probe); 8] = [
    ("gguf", probes::gguf),
    ("safetensors", probes::safetensors),
    ("config", probes::config),
    ("command", probes::command),
    ("logs", probes::logs),
    ("typed", probes::typed),
    ("stored", probes::stored),
    ("replies", replies::probe),
];

const COMMANDS: [&str; 11] = [
    "version = 1\n[*]\nc = 512 ; all\n[a/b:Q4_0]\nkv-offload = false\not = exps=CPU\n",
    "macros:\n  s: llama serve --port ${PORT}\nmodels:\n  a:\n    env: [LLAMA_ARG_UBATCH=64]\n    cmd: ${s} -m \"a b\" -c 512\n",
    "# The server needs OLLAMA_NUM_PARALLEL=2\nFROM hf.co/a/b:Q4_K_M\nTEMPLATE \"\"\"a\nb\"\"\"\nPARAMETER num_ctx 8k\nPARAMETER stop \"a b\"\nADAPTER ./a.gguf",
    "[Service]\nEnvironment=\"OLLAMA_KV_CACHE_TYPE=q8_0\" \"CUDA_VISIBLE_DEVICES=1,0\"\nsetx LLAMA_ARG_TENSOR_SPLIT '1,2'\nollama run a:7b",
    "msg=\"server config\" env=\"map[OLLAMA_GPU_OVERHEAD:9 OLLAMA_SCHED_SPREAD:true]\"\nmsg=\"starting llama-server\" cmd=\"a --model /b --port 1 -c 8192 -np 2 -ub 64 -ngl 3\"",
    "LLAMA_ARG_CTX_SIZE=32k ./llama-server -hf a/b:Q4_K_M \\\n -ngl 9 -fa --no-mmap -ot 'blk\\.(1|2)\\..*=CPU' -ts 1,2 | tee log",
    "docker run -v /a:/m -e A=1 llama.cpp:server -m /m/a.gguf --override-kv gpt-oss.expert_used_count=int:2 -ncmoe 3 -np 2 -ub 64",
    "$env:A = 1; & \"C:\\llama-cli.exe\" --lora-scaled a.gguf 0.5 --rope-scale 4 --device CUDA1 --spec-type ngram-mod -ctk q8_0",
    "python server.py --model a --loader Transformers --gpu-memory 3500MiB 2 --cpu-memory 9 --load-in-4bit --num-beams 2",
    "python server.py --loader exllamav2 --gpu-split 1,2 --max_seq_len 4096 --cache_type q4 --cfg-cache",
    "sd-cli -m a -W 832 -H 480 --backend 'diffusion=cuda0&cuda1,te=cpu' --max-vram cuda0=4 --vae-tiling --vae-tile-size 8x9 --hires --hires-scale 2 --lora-model-dir l -p '<lora:a:1>' -r b --auto-fit",
];
const WRAPPED: [&str; 4] = [
    "[Service]\nEnvironment=\"A=-c 512\" B=a\nEnvironmentFile=-/a\nExecStart=-/llama-server -m ${B} \\\n $A --port <PORT>\n",
    "services:\n  a:\n    image: llama.cpp:server\n    volumes: [/a:/m, {source: b, target: /c}]\n    environment: {LLAMA_ARG_UBATCH: 64}\n    command: >\n      -m /m/a –c 512\n",
    "Here's mine:\n```sh\ndocker run --gpus 1 a bash -c \"export A=1; llama-server ^\nMore? -c 512\"\n```\n",
    "mlx_lm.convert --hf-path a/b -q --q-bits 3 && mlx_lm.server --model mlx_model --port 1",
];
const LM_STUDIO: [&str; 3] = [
    "lms load a/b --gpu 0.5 -c 8192 --parallel 2 --speculative-draft-mtp --ttl 60",
    "model: a/b\nconfig:\n  load:\n    fields:\n      - key: llm.load.numCpuExpertLayersRatio\n        value: 0.5\n      - key: load.gpuSplitConfig\n        value: {strategy: custom, disabledGpus: [1], customRatio: [1, 2]}\n",
    "[LM Studio] GPU Configuration:\n  Disabled GPUs: []\nraw num offload layers 'max' and context length '4096':\n  Num Offload Layers: 3\n",
];
const KOBOLDCPP: [&str; 3] = [
    "python koboldcpp.py a.gguf 5001 --usecuda 1 lowvram --contextsize 8192 --quantkv 1 --tensor_split 3 4 --moecpu --password a",
    r#"{"model_param": "a.gguf", "contextsize": 4096, "useswa": false, "blasbatchsize": 256, "usevulkan": [0], "moeexperts": 2}"#,
    "Namespace(model=[], contextsize=8192, gpulayers=-1, usecuda=['normal', 'mmq'], swapadding=64)\nAutofit Result: -c 8320 -ngl 3 -ts 1,2\n",
];
const VLLM: [&str; 4] = [
    "VLLM_X=1 vllm serve a/b -tp 2 --max-model-len 32K --kv_cache_dtype=fp8 --api-key a b --kv-cache-memory-bytes 1.5g",
    "docker run -v /a:/m vllm/vllm-openai:latest /m/b -pp 2 --max-model-len auto --block-size 16 --cpu-offload-gb 1",
    "model: a/b\nmax_model_len: 8192\nenable-prefix-caching: false\nspeculative-config: {method: mtp}\n",
    "non-default args: {'model_tag': 'a/b', 'tensor_parallel_size': 2}\nModel loading took 7.5 GiB\nAvailable KV cache memory: 9 GiB\n",
];
const LOGS: [&str; 2] = [
    "llama_model_loader: loaded meta data with 30 key-value pairs and 9 tensors from a.gguf\n\
     load_tensors: offloaded 7/9 layers to GPU\nload_tensors: CUDA0 model buffer size = 3800.00 MiB\n\
     llama_context: constructing llama_context\nllama_context: n_ctx = 4096\nllama_context: n_seq_max = 2\n\
     llama_kv_cache: CUDA0 KV buffer size = 100.00 MiB\nsched_reserve: CUDA_Host compute buffer size = 12.00 MiB\n\
     common_memory_breakdown_print: | - CUDA0 (Card) | 8000 = 7000 + (9900 = 4000 + 5000 + 900) + -8900 |\n",
    "| model | size | params | backend | ngl | fa | test | t/s |\n| --- | ---: |\n\
     | a | 11.27 GiB | 20.91 B | CUDA | 99 | 1 | tg128 @ d512 | 150.00 ± 0.31 |\n\
     | a | 11.27 GiB | 20.91 B | CUDA | 99 | 1 | pp512 | 4000.00 ± 0.31 |\n",
];
const TYPED: [&str; 14] = [
    "http://[::1]:11434/a",
    "GPU 0: NVIDIA GeForce RTX 4060 Mobile, 8188 MiB (UUID: a)",
    "$1,200",
    r#"[{"id": "a/b-GGUF", "downloads": 12, "tags": ["gguf"]}, {"modelId": "c/d.gguf"}]"#,
    "24.5 GB",
    "32,768",
    "rpc:RTX 4060 Ti:16GiB",
    "DDR5-5600 2-channel:64g",
    "https://huggingface.co/a/b/resolve/main/c/d-00001-of-00002.gguf?download=true",
    "modelscope:a/b:Q4_K_M",
    "ollama:a/b:7b",
    r#"{"layers": [{"mediaType": "application/vnd.ollama.image.params", "digest": "sha256:a"}], "num_ctx": 8192}"#,
    "a-Q4_K_M.gguf\nQ8_0/a-Q8_0-00001-of-00002.gguf\nQ8_0/a-Q8_0-00002-of-00002.gguf\nmmproj-F16.gguf",
    "temperature: 0.7\nnum_beams: 2\nsampler_priority: [a, b]\ngrammar_string: |\n  x\n",
];
const STORED: [&str; 8] = [
    include_str!("../stored/devices-1.ron"),
    include_str!("../stored/machines-1.ron"),
    include_str!("../stored/presets-1.ron"),
    include_str!("../stored/prices-1.ron"),
    include_str!("../stored/profiles-1.ron"),
    include_str!("../stored/session-1.ron"),
    include_str!("../stored/settings-1.ron"),
    r#"(version: 1, content: (programs: {"llama-server": "/a"}))"#,
];
const REPLIES: [&[&str]; 3] = [
    &[r#"{"timings": {"prompt_n": 9, "prompt_per_second": 90.5, "predicted_n": 8, "predicted_per_second": 7.5}}"#],
    &["{}", r#"{"last_input_count": 9, "last_process_speed": 90.5, "last_token_count": 8, "last_eval_speed": 7.5}"#],
    &[
        r#"{"version": "0.24.0"}"#,
        r#"404 {"error": {"message": "not found"}}"#,
        r#"{"total": 9, "completed": 3} {"status": "success"}"#,
        r#"{"capabilities": ["embedding"]}"#,
        r#"{"models": []}"#,
        "{}",
        r#"{"models": [{"name": "a:b", "size": 9, "size_vram": 3}]}"#,
        r#"{"prompt_eval_count": 9, "prompt_eval_duration": 900, "eval_count": 8, "eval_duration": 7000}"#,
    ],
];
const CARD: &str = "---\nbase_model: a/b\nmodel-index:\n- name: a\n  results:\n  - dataset: {name: MMLU}\n    metrics:\n    - {type: acc, value: 61.2}\n---\n";

pub fn of(target: &str) -> Vec<Vec<u8>> {
    let texts = |texts: &[&str]| texts.iter().map(|text| text.as_bytes().to_vec()).collect();
    let images =
        || table::<2>("images/measured/files.txt").into_iter().map(|[name, _]| thinned(super::images::header(&name)));
    let packed = || rows::<4>("packed_models").into_iter();
    match target {
        "gguf" => {
            let headers = super::model_names().into_iter().map(|name| super::shortened(&name, 4)).chain(images());
            headers.map(|header| Writer::default().encode(&header).0).collect()
        }
        "safetensors" => {
            images().map(|it| it.tensors).chain(packed().map(|row| tensors(&row[3], 2))).map(listed).collect()
        }
        "config" => {
            let quantized = packed().map(|row| config("SmolLM2-135M", parsed(&row[2])));
            let configs = rows::<7>("models").into_iter().map(|row| parsed(&row[6])).chain(quantized);
            configs.map(|config| format!("{config}\0{CARD}").into_bytes()).collect()
        }
        "command" => [texts(&COMMANDS), texts(&WRAPPED), texts(&LM_STUDIO), texts(&KOBOLDCPP), texts(&VLLM)].concat(),
        "logs" => [texts(&LOGS), texts(&VLLM[3..])].concat(),
        "stored" => texts(&STORED),
        "replies" => REPLIES.iter().map(|script| script.join("\0").into_bytes()).collect(),
        _ => [texts(&TYPED), vec![measurement()]].concat(),
    }
}

/// Only the first blocks of each list.
fn thinned(mut header: Header) -> Header {
    header.tensors.retain(|it| {
        it.name.split('.').filter_map(|word| word.parse::<u32>().ok()).next().is_none_or(|number| number < 2)
    });
    header.metadata.insert("general.name".into(), Key::Text("a".into()));
    header
}

/// The type is an unknown one, so that a changed shape is not caught by its size.
fn listed(tensors: Vec<Tensor>) -> Vec<u8> {
    let entry = |Tensor { name, dims, bytes, .. }: Tensor| {
        (name, json!({ "dtype": "X", "shape": dims.iter().rev().collect::<Vec<_>>(), "data_offsets": [0, bytes] }))
    };
    Value::Object(tensors.into_iter().map(entry).collect::<Map<_, _>>()).to_string().into_bytes()
}

fn measurement() -> Vec<u8> {
    let format =
        json!({ "group_size": { "4": 32, "3": 64 }, "bits": [4, 3], "bits_prop": [0.5, 0.5], "scale_bits": 4 });
    let attention =
        json!([{ "accuracy": 0.9, "q_proj": format, "k_proj": format, "v_proj": format, "o_proj": format }]);
    let mlp = json!([{ "accuracy": 0.9, "gate_proj": format, "up_proj": format, "down_proj": format }]);
    let blocks = json!({ "layers.0.self_attn": attention, "layers.0.mlp": mlp, "layers.1.parallel_decoder": { "attn": attention, "mlp": mlp } });
    json!({ "measurement": blocks }).to_string().into_bytes()
}
