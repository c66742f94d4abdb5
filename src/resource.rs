//! The tables of `resources/` and `devices.ron`. People edit them as RON, and `build.rs` turns each into JSON, which
//! is read several times as fast at every start. A number that is a map's key needs quotes.

/// The table of this name, such as `resource!("speed")` for `resources/speed.ron`.
macro_rules! resource {
    ($name:literal) => {
        $crate::resource::read($name, include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json")))
    };
}
pub(crate) use resource;

pub fn read<T: serde::de::DeserializeOwned>(name: &str, json: &str) -> T {
    serde_json::from_str(json).unwrap_or_else(|error| panic!("{name}.ron has a mistake: {error}"))
}
