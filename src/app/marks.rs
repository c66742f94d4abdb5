//! Where fitting ends along each slider.

#[derive(Default)]
pub struct Marks {}
