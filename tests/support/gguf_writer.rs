//! Writes a header as a GGUF file whose weights are a hole.

use std::path::Path;

use willfit::format::{Header, Value};

#[derive(Clone)]
pub struct Writer {
    pub version: u32,
    pub big_endian: bool,
    pub bytes: Vec<u8>,
}

impl Default for Writer {
    fn default() -> Self {
        Self { version: 3, big_endian: false, bytes: Vec::new() }
    }
}

impl Writer {
    pub fn write(self, path: &Path, header: &Header) {
        let (bytes, length) = self.encode(header);
        std::fs::write(path, bytes).expect("the folder is writable");
        let file = std::fs::File::options().write(true).open(path).expect("the file was just written");
        file.set_len(length).expect("the file system has sparse files");
    }

    /// The header's bytes, and the length of the whole file.
    pub fn encode(mut self, header: &Header) -> (Vec<u8>, u64) {
        let alignment = header.metadata.get("general.alignment").and_then(Value::as_count).unwrap_or(32);
        self.start(header.tensors.len() as u64, header.metadata.len() as u64);
        for (key, value) in &header.metadata {
            self.text(key).number(&type_id(value).to_le_bytes()).value(value);
        }
        let mut offset = 0_u64;
        for tensor in &header.tensors {
            self.text(&tensor.name).number(&(tensor.dims.len() as u32).to_le_bytes());
            for &dim in &tensor.dims {
                self.count(dim);
            }
            self.number(&tensor.kind.0.to_le_bytes()).number(&offset.to_le_bytes());
            offset += tensor.bytes.next_multiple_of(alignment);
        }
        let length = (self.bytes.len() as u64).next_multiple_of(alignment) + offset;
        (self.bytes, length)
    }

    pub fn start(&mut self, tensors: u64, keys: u64) -> &mut Self {
        self.bytes.extend(b"GGUF");
        self.number(&self.version.to_le_bytes()).count(tensors).count(keys)
    }

    pub fn number(&mut self, little_endian: &[u8]) -> &mut Self {
        let start = self.bytes.len();
        self.bytes.extend(little_endian);
        if self.big_endian {
            self.bytes[start..].reverse();
        }
        self
    }

    pub fn count(&mut self, count: u64) -> &mut Self {
        self.number(&count.to_le_bytes()[..if self.version == 1 { 4 } else { 8 }])
    }

    pub fn text(&mut self, text: &str) -> &mut Self {
        self.count(text.len() as u64).bytes.extend(text.as_bytes());
        self
    }

    fn value(&mut self, value: &Value) -> &mut Self {
        match value {
            Value::Bool(flag) => self.number(&[u8::from(*flag)]),
            Value::Integer(number) => self.number(&(*number as i64).to_le_bytes()),
            Value::Float(number) => self.number(&(*number as f32).to_le_bytes()),
            Value::Text(text) => self.text(text),
            Value::List { length, items } => {
                self.number(&items.first().map_or(0, type_id).to_le_bytes()).count(*length);
                items.iter().fold(self, Self::value)
            }
        }
    }
}

fn type_id(value: &Value) -> u32 {
    match value {
        Value::Float(_) => 6,
        Value::Bool(_) => 7,
        Value::Text(_) => 8,
        Value::List { .. } => 9,
        Value::Integer(_) => 11,
    }
}
