//! A picture's shape, which stays while its size moves.

use crate::estimate::picture_of;
use crate::loader::{SettingValue, Settings};

/// Rounding would change the shape a little at each move, so the one that the user gave is kept under this id.
const KEPT: &str = "proportions";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Proportions {
    sides: [u64; 2],
    /// Each side is a multiple of this.
    step: u64,
}

impl Proportions {
    pub fn of(settings: &Settings, step: u64) -> Self {
        let picture = picture_of(settings);
        let sides = [picture.width, picture.height];
        let kept = || {
            let text = settings.kept_value(KEPT)?.to_string();
            let [width, height] = <[&str; 2]>::from(text.split_once(':')?).map(|side| side.parse::<u16>().ok());
            Some(Self { sides: [width?.into(), height?.into()], step })
        };
        kept().filter(|kept| kept.at(sides[0].max(sides[1])) == sides).unwrap_or(Self { sides, step })
    }

    pub fn apply(self, longer: u64, settings: &mut Settings) {
        let [width, height] = self.at(longer);
        settings.set_count("width", width);
        settings.set_count("height", height);
        settings.set(KEPT, Some(SettingValue::Text(format!("{}:{}", self.sides[0], self.sides[1]))));
    }

    fn at(self, longer: u64) -> [u64; 2] {
        let own = self.sides[0].max(self.sides[1]).max(1);
        let steps = |side: u64| (side * longer + own * self.step / 2) / (own * self.step).max(1);
        self.sides.map(|side| if side == own { longer } else { steps(side).max(1) * self.step })
    }
}
