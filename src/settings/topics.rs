//! The sub-headings under which the window lists the advanced settings.

use std::sync::LazyLock;

use super::SettingId;
use crate::resource::resource;

const OTHER: &str = "Other";

static TOPICS: LazyLock<Vec<(String, Vec<SettingId>)>> = LazyLock::new(|| resource!("topics"));

/// In the order shown.
pub fn all() -> impl Iterator<Item = &'static str> {
    TOPICS.iter().map(|(title, _)| title.as_str()).chain([OTHER])
}

pub fn of(id: SettingId) -> &'static str {
    TOPICS.iter().find(|(_, ids)| ids.contains(&id)).map_or(OTHER, |(title, _)| title)
}
