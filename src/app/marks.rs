//! Where fitting ends along each slider.

use std::collections::HashMap;

use super::worker::Derived;
use crate::plan::space::Line;
use crate::plan::{Axis, Scale, Scenario};

#[derive(Default)]
pub struct Marks {
    lines: HashMap<Axis, Derived<(Scenario, Scale), Line>>,
}

pub struct Mark<'a> {
    pub line: &'a Line,
    /// Otherwise it is for earlier inputs, and stays in place so that nothing flickers.
    pub is_current: bool,
}

impl Marks {
    pub fn follow(&mut self, ctx: &egui::Context, scenario: &Scenario, scale: &Scale) -> Option<Mark<'_>> {
        let input = (scenario.apart_from([scale]), scale.clone());
        let derived = self.lines.entry(scale.axis).or_default();
        derived.follow(ctx, &input, |(scenario, scale), cancel| Line::trace(scenario, scale, cancel));
        let line = derived.latest()?.as_ref().ok().filter(|line| line.scale == *scale)?;
        Some(Mark { line, is_current: derived.is_for(&input) })
    }
}
