//! The detailed views under the summary.

use egui::{Button, Color32, Label, Ui};

use super::check::CheckTab;
use super::exl2::Exl2Tab;
use super::memory::MemoryTab;
use super::model::ModelTab;
use super::quants::QuantsTab;
use super::samplers::SamplersTab;
use super::space::{CompareTab, MapTab, RankingTab};
use super::speed::SpeedTab;
use super::tensors::TensorsTab;
use crate::app::picture::{Camera, Subject};
use crate::app::quants::Quants;
use crate::app::state::Answer;
use crate::app::{kit, theme};
use crate::hardware::Machine;
use crate::loader::load_log::LoadLog;
use crate::loader::{Loader, Settings};
use crate::plan::exl2::Measurement;
use crate::text::printable;

/// In a window with less room than this, the page scrolls.
const LEAST_HEIGHT: f32 = 160.0;
/// Once the page scrolls, there is no reason to squeeze.
const SCROLLED_HEIGHT: f32 = 260.0;
const TITLE_GAP: f32 = 2.0;
/// On each side of a title. Where even the least does not leave room for all, the row wraps.
const LEAST_PADDING: f32 = 4.0;
const MOST_PADDING: f32 = 12.0;
/// The largest at which the titles fit on one line is used.
const TITLE_SIZES: [f32; 3] = [theme::BODY_SIZE, theme::BODY_SIZE - 1.0, theme::BODY_SIZE - 2.0];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Tab {
    Quants,
    #[default]
    Memory,
    Map,
    Speed,
    Compare,
    Ranking,
    Samplers,
    Exl2,
    Model,
    Tensors,
    Assumptions,
    Check,
}

/// A new tab takes a line here, and an arm at the end of [`Tabs::ui`].
const TABS: &[(Tab, &str)] = &[
    (Tab::Quants, "Quants"),
    (Tab::Memory, "Memory"),
    (Tab::Map, "Fit map"),
    (Tab::Speed, "Speed"),
    (Tab::Compare, "Compare"),
    (Tab::Ranking, "What runs this?"),
    (Tab::Samplers, "Samplers"),
    (Tab::Exl2, "EXL2"),
    (Tab::Model, "Model"),
    (Tab::Tensors, "Tensors"),
    (Tab::Assumptions, "Assumptions"),
    (Tab::Check, "Check"),
];

#[derive(Default)]
pub struct Tabs {
    chosen: Tab,
    is_newly_chosen: bool,
    /// How many tabs to move along by, once it is known which are offered.
    pub step: isize,
    pub camera: Camera,
    quants: QuantsTab,
    memory: MemoryTab,
    map: MapTab,
    speed: SpeedTab,
    compare: CompareTab,
    ranking: RankingTab,
    pub samplers: SamplersTab,
    exl2: Exl2Tab,
    model: ModelTab,
    tensors: TensorsTab,
    check: CheckTab,
}

impl Tabs {
    /// Drops all that was worked out for the last model, and cancels the work still under way.
    pub fn forget_model(&mut self) {
        *self = Self {
            chosen: self.chosen,
            is_newly_chosen: self.is_newly_chosen,
            quants: std::mem::take(&mut self.quants),
            camera: std::mem::take(&mut self.camera),
            samplers: std::mem::take(&mut self.samplers),
            compare: std::mem::take(&mut self.compare),
            ranking: self.ranking.for_next_model(),
            check: self.check.for_next_model(),
            ..Self::default()
        };
    }

    fn show(&mut self, tab: Tab) {
        (self.chosen, self.is_newly_chosen) = (tab, true);
    }

    pub fn show_quants(&mut self) {
        self.show(Tab::Quants);
    }

    pub fn show_samplers(&mut self) {
        self.show(Tab::Samplers);
    }

    pub fn show_measurement(&mut self, measurement: Measurement) {
        self.exl2.measure_by(measurement);
        self.show(Tab::Exl2);
    }

    pub fn show_log(&mut self, log: LoadLog) {
        self.check.show(log);
        self.show(Tab::Check);
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        answer: &Answer,
        quants: Option<&mut Quants>,
        settings: &mut Settings,
        machine: &mut Machine,
        height: f32,
    ) {
        let (top, loader) = (ui.cursor().top(), settings.loader());
        let is_offered = |tab| match tab {
            Tab::Quants => quants.is_some(),
            Tab::Model | Tab::Tensors => true,
            Tab::Samplers => answer.model().network().is_some(),
            Tab::Exl2 => answer.model().checkpoint.is_some(),
            Tab::Map => answer.estimate.is_some() && loader.setting("gpu_layers").is_some(),
            Tab::Speed => answer.estimate.as_ref().is_some_and(|it| it.activity.is_predicted()),
            Tab::Check => answer.estimate.is_some() && loader == Loader::llama_cpp(),
            _ => answer.estimate.is_some(),
        };
        let mut shown = [self.chosen, Tab::Memory].into_iter().find(|tab| is_offered(*tab)).unwrap_or(Tab::Model);
        let offered: Vec<_> = TABS.iter().copied().filter(|(tab, _)| is_offered(*tab)).collect();
        if self.step != 0 {
            let place = offered.iter().position(|(tab, _)| *tab == shown).unwrap_or(0) as isize;
            shown = offered[(place + std::mem::take(&mut self.step)).rem_euclid(offered.len() as isize) as usize].0;
            self.show(shown);
        }
        let is_new = std::mem::take(&mut self.is_newly_chosen);
        row_ui(ui, &offered, shown).into_iter().for_each(|clicked| self.show(clicked));
        let room = height - (ui.cursor().top() - top) - 2.0 * f32::from(kit::CARD_PADDING) - 1.0;
        // In a low window, a tab would otherwise change out of sight.
        if is_new && room < LEAST_HEIGHT {
            let bottom = ui.cursor().top() + SCROLLED_HEIGHT + 3.0 * f32::from(kit::CARD_PADDING);
            ui.scroll_to_rect(egui::Rect::from_x_y_ranges(ui.max_rect().x_range(), top..=bottom), None);
        }
        let height = if room < LEAST_HEIGHT { SCROLLED_HEIGHT } else { room };
        let contents = |ui: &mut Ui| match shown {
            Tab::Quants => quants.into_iter().for_each(|quants| self.quants.ui(ui, quants, answer)),
            Tab::Memory => self.memory.ui(ui, answer, settings, height),
            Tab::Map => self.map.ui(ui, answer, settings, height),
            Tab::Speed => self.speed.ui(ui, answer, settings, machine, height),
            Tab::Compare => self.compare.ui(ui, answer, settings, machine),
            Tab::Ranking => {
                if self.ranking.ui(ui, answer, settings, machine, height) {
                    self.compare.pin_unless_taken(answer);
                }
            }
            Tab::Samplers => self.samplers.ui(ui, settings, machine),
            Tab::Exl2 => self.exl2.ui(ui, answer),
            Tab::Model => self.model.ui(ui, answer.model()),
            Tab::Tensors => self.tensors.ui(ui, answer, height),
            Tab::Assumptions => assumptions_ui(ui, answer),
            Tab::Check => self.check.ui(ui, answer, settings),
        };
        self.camera.frame(ui, Subject::Chart, |ui| kit::card(ui, contents));
    }
}

/// Returns the tab that was clicked.
fn row_ui(ui: &mut Ui, tabs: &[(Tab, &str)], shown: Tab) -> Option<Tab> {
    let padding_at = |size: f32| {
        let galley =
            |title: &str| ui.painter().layout_no_wrap(title.into(), theme::semibold(size), Color32::PLACEHOLDER);
        let taken: f32 = tabs.iter().map(|(_, title)| galley(title).size().x + TITLE_GAP).sum();
        ((ui.available_width() - taken) / (2 * tabs.len()) as f32).floor()
    };
    let size = TITLE_SIZES.into_iter().find(|&size| padding_at(size) >= LEAST_PADDING).unwrap_or(theme::BODY_SIZE);
    let padding = padding_at(size).clamp(LEAST_PADDING, MOST_PADDING);
    let mut clicked = None;
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::Vec2::splat(TITLE_GAP);
        ui.spacing_mut().button_padding.x = padding;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        for &(tab, title) in tabs {
            if tab_ui(ui, title, size, tab == shown) {
                clicked = Some(tab);
            }
        }
    });
    clicked
}

fn tab_ui(ui: &mut Ui, title: &str, size: f32, is_shown: bool) -> bool {
    let palette = theme::palette(ui);
    let text = kit::heading(ui, title, size).color(if is_shown { palette.strong } else { palette.subdued });
    ui.add(Button::selectable(is_shown, text)).clicked()
}

fn assumptions_ui(ui: &mut Ui, answer: &Answer) {
    ui.label(kit::strong(ui, "What these figures take for granted"));
    for assumption in answer.estimate.iter().flat_map(|estimate| &estimate.assumptions) {
        ui.horizontal_top(|ui| {
            ui.weak("•");
            ui.add(Label::new(printable(assumption)).wrap());
        });
    }
}
