//! The open model's quant, its quality and its size, with a list of the other quants.

use egui::{Button, Ui};

use crate::app::action::Actions;
use crate::app::kit;
use crate::app::state::{Quants, State, TabAction};
use crate::model::{Model, QUALITY_CAVEAT};
use crate::text::printable;
use crate::units::format_size;

const MENU_WIDTH: f32 = 92.0;

/// For a row that runs from left to right.
pub fn quant_menu_ui(ui: &mut Ui, state: &State, actions: &mut Actions) {
    let Some(model) = state.workload().map(|workload| &workload.model) else { return };
    match state.quants.as_ref().zip(state.quants.as_ref().and_then(|quants| quants.selected(model))) {
        Some((quants, open)) => {
            let name = quants.listing.short_name(open);
            let options = |ui: &mut Ui| options_ui(ui, quants, open, actions);
            let menu = |ui: &mut Ui| kit::drop_down(ui, &printable(&name), MENU_WIDTH, options);
            ui.push_id("quant", |ui| ui.name_inputs("Quant", menu));
        }
        None => drop(ui.label(kit::strong(ui, &model.quantization()))),
    }
    let facts = ui.weak(facts(Some(model), 0));
    if model.quality().is_some() {
        facts.on_hover_text(format!("The loss in quality against this model unquantised: {QUALITY_CAVEAT}."));
    }
}

fn options_ui(ui: &mut Ui, quants: &Quants, open: usize, actions: &mut Actions) {
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    for (index, model) in quants.by_size() {
        let (name, bytes) = (quants.listing.short_name(index), quants.listing.quants[index].bytes);
        let option = Button::selectable(index == open, printable(&name).into_owned());
        if ui.add(option.right_text(kit::note(&facts(model, bytes)))).clicked() {
            actions.push(TabAction::OpenQuant(index));
            ui.close();
        }
    }
}

/// Such as "small loss · 17.3 GiB". `listed` stands in until the header tells the size.
fn facts(model: Option<&Model>, listed: u64) -> String {
    let size = format_size(model.map_or(0, Model::file_bytes).max(listed));
    let band = model.and_then(Model::quality).map(|quality| quality.band.phrase());
    let remark = model.is_some_and(Model::is_predicted).then_some("predicted");
    [band, Some(&size), remark].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}
