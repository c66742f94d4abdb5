//! Opening GGUF files as people really have them.

use std::io::Cursor;
use std::path::Path;

use crate::support::gguf_writer::Writer;
use willfit::format::{Header, TensorType, Value};
use willfit::format::{HeaderError, read_header};
use willfit::model::Model;
use willfit::open::{Source, open};

use crate::support;

const SMALL: &str = "Llama-3.2-1B-Q8_0";

fn open_path(path: &Path) -> Result<Model, String> {
    open(&Source::Path(path.to_owned())).map_err(|error| error.to_string())
}

fn codes(model: &Model) -> Vec<&str> {
    model.warnings.iter().map(crate::support::code).collect()
}

fn written(header: &Header, writer: Writer) -> Model {
    let dir = tempfile::tempdir().expect("a folder");
    let path = dir.path().join("no extension");
    writer.write(&path, header);
    open_path(&path).expect("it opens")
}

#[test]
fn every_version_byte_order_and_alignment_reads_alike() {
    let mut header = support::header(SMALL);
    header.metadata.insert("general.alignment".into(), Value::Integer(4096));
    for (version, big_endian) in [(1, false), (2, false), (3, false), (2, true), (3, true)] {
        let model = written(&header, Writer { version, big_endian, ..Writer::default() });
        assert_eq!((model.header.version, model.header.big_endian), (version, big_endian));
        assert_eq!((model.parameters(), model.tensor_bytes()), (1_235_814_432, 1_313_251_456));
        assert_eq!(model.tensors(), header.tensors);
        assert!(!codes(&model).contains(&"truncated-file"));
    }
}

#[test]
fn every_value_type_is_read() {
    let scalars: [(u32, &[u8], &str); 11] = [
        (0, &[200], "200"),
        (1, &[200], "-56"),
        (2, &65_000_u16.to_le_bytes(), "65000"),
        (3, &(-2_i16).to_le_bytes(), "-2"),
        (4, &u32::MAX.to_le_bytes(), "4294967295"),
        (5, &(-3_i32).to_le_bytes(), "-3"),
        (6, &0.1_f32.to_le_bytes(), "0.1"),
        (7, &[1], "true"),
        (10, &u64::MAX.to_le_bytes(), "18446744073709551615"),
        (11, &(-4_i64).to_le_bytes(), "-4"),
        (12, &0.1_f64.to_le_bytes(), "0.1"),
    ];
    for big_endian in [false, true] {
        for (kind, bytes, shown) in scalars {
            let mut writer = Writer { big_endian, ..Writer::default() };
            writer.start(0, 2).text("long").number(&9_u32.to_le_bytes()).number(&kind.to_le_bytes()).count(2000);
            (0..2000).for_each(|_| _ = writer.number(bytes));
            writer.text("one").number(&kind.to_le_bytes()).number(bytes);
            let metadata = read_header(Cursor::new(&writer.bytes), None).expect("it reads").metadata;
            assert_eq!((metadata["one"].to_string().as_str(), metadata["long"].list_length()), (shown, Some(2000)));
        }
    }
}

#[test]
fn the_token_list_gives_the_vocabulary_and_special_tokens_without_being_kept() {
    let mut header = support::header(SMALL);
    let items = (0..5000).map(|id| Value::Text(format!("<{id}>"))).collect();
    header.metadata.shift_remove("llama.vocab_size");
    header.metadata.insert("tokenizer.ggml.tokens".into(), Value::List { length: 5000, items });
    header.metadata.insert("tokenizer.ggml.eos_token_id".into(), Value::Integer(4321));
    let model = written(&header, Writer::default());
    assert_eq!(model.network().map(|network| network.vocabulary), Some(5000));
    assert!(model.tokenizer_facts().contains(&("End token".into(), "<4321> (id 4321)".into())));
    assert_eq!(model.header.metadata["tokenizer.ggml.tokens"].as_items().map(<[Value]>::len), Some(8));
}

#[test]
fn an_unknown_tensor_type_is_sized_from_the_offsets() {
    let mut header = support::header(SMALL);
    header
        .tensors
        .iter_mut()
        .filter(|tensor| tensor.kind.is_quantized())
        .for_each(|tensor| tensor.kind = TensorType(142));
    let model = written(&header, Writer::default());
    assert_eq!((model.tensor_bytes(), codes(&model)), (1_313_251_456, vec!["unknown-tensor-type"]));
}

#[test]
fn a_partial_download_opens_with_a_warning() {
    let dir = tempfile::tempdir().expect("a folder");
    let path = support::model_file(dir.path(), SMALL);
    std::fs::File::options().write(true).open(&path).and_then(|file| file.set_len(1 << 20)).expect("it shrinks");
    let model = open_path(&path).expect("it opens");
    assert_eq!((model.tensor_bytes(), codes(&model)), (1_313_251_456, vec!["truncated-file"]));
}

#[test]
fn a_split_model_opens_from_any_shard_and_names_missing_ones() {
    let (dir, whole) = (tempfile::tempdir().expect("a folder"), support::header(SMALL));
    let path = |number: usize| dir.path().join(format!("my-model-{number:05}-of-00003.gguf"));
    for (index, tensors) in whole.tensors.chunks(49).enumerate() {
        let mut shard =
            Header { tensors: tensors.to_vec(), ..if index == 0 { whole.clone() } else { Header::default() } };
        for (key, value) in [("no", index as i128), ("count", 3), ("tensors.count", 147)] {
            shard.metadata.insert(format!("split.{key}"), Value::Integer(value));
        }
        Writer::default().write(&path(index + 1), &shard);
    }
    for number in 1..=3 {
        let model = open_path(&path(number)).expect("it opens");
        assert_eq!((model.tensors(), model.file_name()), (&whole.tensors[..], "my-model-00001-of-00003.gguf"));
    }
    std::fs::remove_file(path(1)).and_then(|()| std::fs::remove_file(path(3))).expect("they are removed");
    let message = open_path(&path(2)).expect_err("shards are missing");
    assert!(message.contains("my-model-00001-of-00003.gguf, my-model-00003-of-00003.gguf"), "{message}");
}

#[test]
fn each_kind_of_wrong_file_is_named() {
    let (whole, _) = Writer::default().encode(&support::header(SMALL));
    let cases: [(&[u8], &str); 8] = [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n<!DOCTYPE html><html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0", "Git LFS pointer"),
        (b"tjgg\x03\0\0\0", "old GGML"),
        (b"PK\x03\x04", "pickle"),
        (b"GGUF\x07\0\0\0", "version 7"),
        (b"GGUF\x03\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff", "impossible 18446744073709551615 tensors"),
        (&whole[..whole.len() / 2], "cut off"),
    ];
    let dir = tempfile::tempdir().expect("a folder");
    for (bytes, expected) in cases {
        std::fs::write(dir.path().join("model.gguf"), bytes).expect("it is written");
        let message = open_path(&dir.path().join("model.gguf")).expect_err(expected);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_header_cut_anywhere_is_reported_as_cut() {
    let (whole, _) = Writer::default().encode(&support::header(SMALL));
    for length in (1..whole.len()).step_by(7) {
        assert!(matches!(read_header(Cursor::new(&whole[..length]), None), Err(HeaderError::CutHeader)), "at {length}");
    }
}

#[test]
fn a_typed_path_may_be_quoted_or_a_link() {
    for text in ["  \"/models/my model.gguf\"\r\n", "'/models/my model.gguf'", "file:///models/my%20model.gguf"] {
        assert_eq!(Source::from_typed(text), Source::Path("/models/my model.gguf".into()), "{text}");
    }
}

#[test]
fn a_special_token_has_its_text_wherever_it_lies_in_the_vocabulary() {
    use willfit::format::Value;
    let mut rng = fastrand::Rng::with_seed(8);
    let mut header = support::shortened("Llama-3.2-1B-Q8_0", 1);
    header.metadata.retain(|key, _| !key.ends_with("_token_id"));
    let items = (0..5000).map(|id| Value::Text(format!("t{id}"))).collect();
    header.metadata.insert("tokenizer.ggml.tokens".into(), Value::List { length: 5000, items });
    let ids: Vec<i128> =
        [4999, 0, 1024, 1023, 1023, 5000].into_iter().chain((0..20).map(|_| rng.i128(0..5000))).collect();
    for (role, id) in ids.iter().enumerate() {
        header.metadata.insert(format!("tokenizer.ggml.r{role}_token_id"), Value::Integer(*id));
    }
    let bytes = support::gguf_writer::Writer::default().encode(&header).0;
    let read = read_header(std::io::BufReader::with_capacity(700, Cursor::new(bytes)), None).expect("it reads");
    let expected: Vec<_> = ids.iter().map(|&id| (id < 5000).then(|| format!("t{id}"))).collect();
    assert_eq!(read.special_tokens.into_iter().map(|token| token.text).collect::<Vec<_>>(), expected);
    assert_eq!(read.tensors, header.tensors);
}
