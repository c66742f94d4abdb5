//! Chooses a GPU or a kind of RAM from a list that can be searched.

use egui::text::LayoutJob;
use egui::{
    Align, Button, FontSelection, Key, Modifiers, PopupCloseBehavior, Rect, Response, RichText, ScrollArea, TextEdit,
    Ui, vec2,
};

use crate::app::kit;
use crate::app::state::GpuChoice;
use crate::hardware::catalogue::{self, Device};
use crate::hardware::{Catalogue, Gpu};
use crate::report::devices::backend_list;
use crate::text::printable;
use crate::units::{GIB, format_size};

const WIDTH: f32 = 450.0;
const LIST_HEIGHT: f32 = 340.0;
const TWO_LINES: f32 = 42.0;

struct Row<T> {
    name: String,
    /// Under the name.
    figures: Option<String>,
    /// At the right end.
    size: String,
    value: T,
}

#[derive(Clone, Copy)]
struct Mark {
    row: usize,
    has_moved: bool,
}

struct Wording {
    name: &'static str,
    hint: &'static str,
    no_match: &'static str,
}

#[derive(Default)]
pub struct Picker {
    search: String,
    /// The row that Enter takes.
    marked: usize,
}

impl Picker {
    /// Opens under `button` when that is clicked.
    pub fn gpu_ui(&mut self, button: &Response, catalogue: &Catalogue) -> Option<GpuChoice> {
        let wording = Wording {
            name: "Search GPUs",
            hint: "Search a GPU or a computer, or type a size such as 24 GiB",
            no_match: "No such GPU. Type its memory, such as 16 GiB.",
        };
        self.ui(button, &wording, TWO_LINES, |search| gpu_rows(catalogue, search))
    }

    pub fn ram_ui<'a>(&mut self, button: &Response, catalogue: &'a Catalogue) -> Option<&'a Device> {
        let wording = Wording {
            name: "Search kinds of RAM",
            hint: "Search, such as DDR4. Most PCs have 2 channels.",
            no_match: "No such RAM. Type its bandwidth under More about RAM.",
        };
        let row = |device: &'a Device| {
            let size = device.bandwidth.map(|bandwidth| format!("{bandwidth:.0} GB/s")).unwrap_or_default();
            Row { name: device.name.clone(), figures: None, size, value: device }
        };
        let rows = |search: &str| {
            let mut rows: Vec<_> = catalogue.ram_setups().filter(|it| it.answers_search(search)).map(row).collect();
            let meant = catalogue::find(catalogue.ram_setups(), search).ok();
            rows.sort_by_key(|row| Some(row.value) != meant);
            rows
        };
        self.ui(button, &wording, kit::ROW_HEIGHT, rows)
    }

    fn ui<T>(
        &mut self,
        button: &Response,
        wording: &Wording,
        row_height: f32,
        rows: impl FnOnce(&str) -> Vec<Row<T>>,
    ) -> Option<T> {
        if button.clicked() {
            *self = Self::default();
        }
        let contents = |ui: &mut Ui| {
            let presses = |key| ui.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
            let [down, up] = [Key::ArrowDown, Key::ArrowUp].map(presses);
            let edit = TextEdit::singleline(&mut self.search).hint_text(wording.hint);
            let search = ui.add(edit.desired_width(WIDTH)).accessible_name(wording.name);
            let is_entered = search.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if ui.memory(|memory| memory.focused().is_none()) {
                search.request_focus();
            }
            ui.add_space(kit::GAP);
            let rows = rows(&self.search);
            let from = if search.changed() { 0 } else { self.marked };
            self.marked = (from + down).saturating_sub(up).min(rows.len().saturating_sub(1));
            let mark = Mark { row: self.marked, has_moved: down + up > 0 || search.changed() || button.clicked() };
            let chosen = list_ui(ui, &rows, row_height, mark, wording.no_match).or(is_entered.then_some(self.marked));
            let row = rows.into_iter().nth(chosen?)?;
            ui.close();
            Some(row.value)
        };
        kit::menu(button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).width(WIDTH).show(contents)?.inner
    }
}

/// Returns the index of the row that was clicked.
fn list_ui<T>(ui: &mut Ui, rows: &[Row<T>], row_height: f32, mark: Mark, no_match: &str) -> Option<usize> {
    let mut clicked = None;
    let list = ScrollArea::vertical().auto_shrink(false).min_scrolled_height(LIST_HEIGHT).max_height(LIST_HEIGHT);
    list.show_rows(ui, row_height, rows.len().max(1), |ui, shown| {
        if mark.has_moved {
            // The row may be one of those that are not drawn.
            let offset = (mark.row as f32 - shown.start as f32) * (row_height + ui.spacing().item_spacing.y);
            ui.scroll_to_rect(Rect::from_min_size(ui.cursor().min + vec2(0.0, offset), vec2(1.0, row_height)), None);
        }
        if rows.is_empty() {
            ui.weak(no_match);
        }
        for (index, row) in rows.iter().enumerate().take(shown.end).skip(shown.start) {
            let mut text = LayoutJob::default();
            let figures = row.figures.iter().flat_map(|figures| [RichText::new("\n"), kit::note(figures)]);
            for part in [RichText::new(printable(&row.name))].into_iter().chain(figures) {
                part.append_to(&mut text, ui.style(), FontSelection::Default, Align::Center);
            }
            let button = Button::new(text).right_text(kit::note(&row.size)).min_size(vec2(0.0, row_height));
            if ui.add(button.selected(index == mark.row)).clicked() {
                clicked = Some(index);
            }
        }
    });
    clicked
}

fn gpu_rows(catalogue: &Catalogue, search: &str) -> Vec<Row<GpuChoice>> {
    let sized = catalogue.bare_gpu_size(search).filter(|&bytes| bytes >= GIB).map(Gpu::of_size).map(|gpu| Row {
        name: gpu.name.clone(),
        figures: Some("Speed unknown · CUDA".to_owned()),
        size: "any card".to_owned(),
        value: GpuChoice { gpu, pool: None },
    });
    let named = catalogue.gpus().filter(|device| device.answers_search(search));
    let mut rows: Vec<_> = named.flat_map(|device| variants(device, catalogue.is_own(&device.name))).collect();
    // Enter takes what `--gpu` would take.
    if let Ok((meant, pool)) = catalogue.parse_gpu(search, None) {
        rows.sort_by_key(|row| (row.name != meant.name, row.value.gpu != meant || row.value.pool != pool));
    }
    sized.into_iter().chain(rows).collect()
}

fn variants(device: &Device, is_own: bool) -> Vec<Row<GpuChoice>> {
    let figures = [
        is_own.then(|| "Yours".to_owned()),
        device.bandwidth.map(|bandwidth| format!("{bandwidth:.0} GB/s")),
        device.fp32.map(|fp32| format!("{fp32:.1} TFLOPS")),
        device.matrix.map(|matrix| format!("{matrix:.0} matrix")),
        Some(backend_list(&device.backends)),
    ];
    let figures = Some(figures.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    let row = |size, value| Row { name: device.name.clone(), figures: figures.clone(), size, value };
    if device.memory_gib.is_empty() {
        return vec![row("shares RAM".to_owned(), GpuChoice { gpu: device.to_gpu(0), pool: None })];
    }
    let variant = |bytes| {
        let gpu = device.to_gpu(bytes);
        row(format_size(bytes), GpuChoice { pool: gpu.shares_ram().then(|| device.to_ram(bytes)), gpu })
    };
    device.memory_gib.iter().map(|gib| variant(gib * GIB)).collect()
}
