//! Tabs that look past the current settings.

mod compare;
mod map;
mod ranking;

pub use compare::CompareTab;
pub use map::MapTab;
pub use ranking::RankingTab;
