//! Pictures of an estimate. Each also gives its figures as text.

mod bar_parts;
mod curves;
mod device_bars;
mod layer_strip;
mod quant_columns;
mod speed_curve;
mod sweep_plot;

pub use curves::Curves;
pub use device_bars::device_bars_ui;
pub use layer_strip::layer_strip_ui;
pub use quant_columns::quant_columns_ui;
pub use speed_curve::SpeedCurve;
