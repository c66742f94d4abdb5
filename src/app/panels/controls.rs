//! One setting's control, whatever its kind.

use egui::{Button, Label, Slider, TextEdit, Ui};

use crate::app::charts::slider_mark_ui;
use crate::app::kit::{self, Field, Icon};
use crate::app::marks::Mark;
use crate::app::theme;
use crate::estimate::{Picture, picture_of};
use crate::hardware::Machine;
use crate::loader::{Kind, Module, Setting, SettingValue, Settings, SizesOf};
use crate::plan::{Axis, Scale};
use crate::units::{MIB, parse_count, parse_size};

const TEXT_WIDTH: f32 = 140.0;
/// Patterns and addresses are long.
const LIST_WIDTH: f32 = 160.0;

pub struct Control<'a> {
    pub setting: &'a Setting,
    /// For a setting whose range depends on the model.
    pub scale: Option<&'a Scale>,
    pub mark: Option<Mark<'a>>,
    pub machine: &'a Machine,
}

impl Control<'_> {
    pub fn ui(&self, ui: &mut Ui, settings: &mut Settings) {
        let (setting, id) = (self.setting, ui.make_persistent_id(&self.setting.id));
        ui.scope_builder(egui::UiBuilder::new().scope_id(id), |ui| match setting.kind {
            Kind::Caption => drop(ui.add(Label::new(kit::note(&setting.help)).wrap())),
            Kind::Sizes { per: SizesOf::Gpu } => {
                for (index, gpu) in self.machine.gpus.iter().enumerate() {
                    let label = format!("{} {}, MiB", setting.label, index + 1);
                    ui.push_id(index, |ui| self.memory_ui(ui, &label, index, self.machine.memory_of(gpu), settings));
                }
            }
            Kind::Sizes { per: SizesOf::Host } => {
                self.memory_ui(ui, &format!("{}, MiB", setting.label), 0, self.machine.ram.bytes, settings)
            }
            _ => self.row_ui(ui, settings),
        });
    }

    fn help(&self) -> String {
        let Setting { help, flags, .. } = self.setting;
        let names = if self.setting.is_exported() && !flags.is_empty() {
            flags.join(", ")
        } else {
            self.setting.name().to_owned()
        };
        format!("{help}\n\n{names}")
    }

    fn row_ui(&self, ui: &mut Ui, settings: &mut Settings) {
        let (setting, help) = (self.setting, self.help());
        let error = kit::row(ui, &setting.label, &help, |ui| {
            let control = ui.scope(|ui| self.input_ui(ui, settings));
            control.response.on_hover_text(&help);
            if settings.kept_value(&setting.id).is_some()
                && kit::icon_button(ui, Icon::Reset, &format!("Reset {}", setting.label)).clicked()
            {
                settings.set(&setting.id, None);
            }
            if let Some(mark) = &self.mark {
                limit_ui(ui, mark, settings);
            }
            control.inner
        });
        match (self.scale, setting.slider) {
            (Some(scale), _) => scale_slider_ui(ui, scale, self.mark.as_ref(), settings),
            (None, Some(range)) => self.plain_slider_ui(ui, range, settings),
            (None, None) if setting.kind == Kind::Prose => self.prose_ui(ui, settings),
            (None, None) => {}
        }
        kit::inline_error(ui, error);
    }

    /// Returns what is wrong with the text typed, if anything.
    fn input_ui(&self, ui: &mut Ui, settings: &mut Settings) -> Option<String> {
        let Setting { id, label, kind, .. } = self.setting;
        let (hint, width) = match kind {
            Kind::Choice { options, .. } => {
                let index = kit::choice(ui, settings.text(id).unwrap_or("auto"), options)?;
                return settings.set_typed(id, &options[index]).err().map(|error| error.to_string());
            }
            Kind::Switch { .. } | Kind::Shorthand { .. } => {
                self.switch_ui(ui, settings);
                return None;
            }
            Kind::Place { of, module } => {
                self.place_ui(ui, of, *module, settings);
                return None;
            }
            Kind::Resolution => {
                ui.label(Picture { frames: 1, ..picture_of(settings) }.to_string());
                return None;
            }
            Kind::Prose | Kind::Caption => return None,
            Kind::Count { default, .. } => (self.unset_count(*default, settings), kit::CONTROL_WIDTH),
            Kind::Number { default, .. } => (default.to_string(), kit::CONTROL_WIDTH),
            Kind::Decimal { example } => (format!("e.g. {example}"), kit::CONTROL_WIDTH),
            Kind::Text { example } => (format!("e.g. {example}"), TEXT_WIDTH),
            Kind::List { example } => (format!("e.g. {example}"), LIST_WIDTH),
            Kind::Sizes { .. } => ("e.g. 10,22".to_owned(), TEXT_WIDTH),
        };
        let shown = settings.kept().filter(|(kept, _)| kept == id).map(|(_, value)| match (value, self.scale) {
            (SettingValue::Count(count @ 0..), Some(scale)) => scale.axis.format(count.unsigned_abs()),
            _ => value.to_string(),
        });
        Field { name: label, value: shown.collect::<Vec<_>>().join(","), hint, width }
            .show(ui, |text| settings.set_typed(id, text))
    }

    /// What a count comes to when it is left to the runtime.
    fn unset_count(&self, default: Option<i64>, settings: &Settings) -> String {
        match (self.scale, default) {
            (Some(scale), None) if scale.axis == Axis::GpuLayers => format!("all {}", scale.last()),
            (Some(scale), _) => scale.axis.format(scale.value(settings)),
            (None, Some(default)) => default.to_string(),
            (None, None) => "auto".to_owned(),
        }
    }

    fn switch_ui(&self, ui: &mut Ui, settings: &mut Settings) {
        let (id, default) = (&self.setting.id, matches!(self.setting.kind, Kind::Switch { default: true, .. }));
        let mut is_on =
            settings.kept_value(id).map_or(default || settings.is_on(id), |value| *value == SettingValue::Switch(true));
        if kit::switch(ui, &mut is_on).changed() {
            settings.set(id, (is_on != default).then_some(SettingValue::Switch(is_on)));
        }
    }

    fn place_ui(&self, ui: &mut Ui, list: &str, module: Module, settings: &mut Settings) {
        let names: Vec<String> = self.machine.runtime_names().iter().map(|name| name.to_lowercase()).collect();
        let gpus =
            names.iter().enumerate().map(|(index, name)| (kit::short_device_name(index + 1), Some(name.clone())));
        let splits = names.len() > 1 && matches!(module, Module::Diffusion | Module::Text);
        let all = splits.then(|| ("All GPUs".to_owned(), Some(names.join("&"))));
        let ends = [("auto".to_owned(), None), ("CPU".to_owned(), Some("cpu".to_owned()))];
        let (labels, devices): (Vec<_>, Vec<_>) = ends.into_iter().chain(gpus).chain(all).unzip();
        let current = settings.assigned(list, module).map(str::to_lowercase);
        let shown = devices
            .iter()
            .position(|it| *it == current)
            .map_or(current.as_deref().unwrap_or_default(), |it| &labels[it]);
        if let Some(index) = kit::choice(ui, shown, &labels) {
            settings.assign(list, module, devices[index].as_deref());
        }
    }

    fn prose_ui(&self, ui: &mut Ui, settings: &mut Settings) {
        let Setting { id, label, .. } = self.setting;
        let mut text = settings.kept_value(id).map(ToString::to_string).unwrap_or_default();
        let edit = TextEdit::multiline(&mut text).desired_rows(1).desired_width(f32::INFINITY).char_limit(16_384);
        if ui.add(edit).accessible_name(label).changed() {
            settings.set_typed(id, &text).ok();
        }
    }

    fn plain_slider_ui(&self, ui: &mut Ui, (least, most, step): (f64, f64, f64), settings: &mut Settings) {
        let Setting { id, label, kind, .. } = self.setting;
        let default = match *kind {
            Kind::Number { default, .. } => default,
            Kind::Count { default, .. } => default.unwrap_or(0) as f64,
            _ => least,
        };
        let mut value = settings.kept_value(id).and_then(|value| value.to_string().parse().ok()).unwrap_or(default);
        if kit::slider(ui, label, Slider::new(&mut value, least..=most).step_by(step)).changed() {
            settings.set_typed(id, &((value * 1e4).round() / 1e4).to_string()).ok();
        }
    }

    /// One of the setting's sizes, in MiB.
    fn memory_ui(&self, ui: &mut Ui, label: &str, index: usize, most: u64, settings: &mut Settings) {
        let mut sizes: Vec<u64> = settings.sizes(&self.setting.id).iter().map(|bytes| bytes / MIB).collect();
        let count = if self.setting.kind == (Kind::Sizes { per: SizesOf::Gpu }) { self.machine.gpus.len() } else { 1 };
        sizes.resize(sizes.len().max(count), 0);
        let before = sizes[index];
        let value = if before == 0 { String::new() } else { before.to_string() };
        let field = Field { name: label, value, hint: "0".to_owned(), width: kit::CONTROL_WIDTH };
        let typed = |text: &str| match text.trim() {
            "" => Ok(0),
            text => parse_size(text).map(|bytes| bytes / MIB).or_else(|_| parse_count(text)),
        };
        let error =
            kit::row(ui, label, &self.help(), |ui| field.show(ui, |text| typed(text).map(|mib| sizes[index] = mib)));
        // Gradio's step for a slider that names none.
        let step = 10_f64.powi((most / MIB).max(100).ilog10() as i32 - 2);
        kit::slider(ui, label, Slider::new(&mut sizes[index], 0..=most / MIB).step_by(step));
        kit::inline_error(ui, error);
        if sizes[index] != before {
            let texts = sizes.iter().filter(|_| sizes.iter().any(|&mib| mib > 0)).map(|mib| format!("{mib}MiB"));
            settings.set_typed(&self.setting.id, &texts.collect::<Vec<_>>().join(",")).ok();
        }
    }
}

/// The end of fitting that is nearest to the slider, as a button that moves it there.
fn limit_ui(ui: &mut Ui, mark: &Mark<'_>, settings: &mut Settings) {
    let (line, scale) = (mark.line, &mark.line.scale);
    let Some(end) = line.ends().into_iter().min_by_key(|end| end.abs_diff(scale.value(settings))) else { return };
    let is_most = end < scale.last() && line.fitting().iter().any(|&(_, last)| last == end);
    let (label, value) = (scale.axis.label(), scale.axis.format(end));
    let text = kit::note(&format!("{} {value}", if is_most { "max" } else { "min" })).color(theme::palette(ui).accent);
    let response = ui.add_enabled(mark.is_current, Button::new(text).frame(false));
    let name = format!("Set {label} to {value}");
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, mark.is_current, &name));
    kit::focus_ring(ui, &response);
    if response.on_hover_text(format!("It {}, with the other settings as they are. {name}.", line.words())).clicked() {
        scale.apply(end, settings);
    }
}

fn scale_slider_ui(ui: &mut Ui, scale: &Scale, mark: Option<&Mark<'_>>, settings: &mut Settings) {
    let current = scale.value(settings);
    let mut value = current;
    let slider = Slider::new(&mut value, scale.first()..=scale.last()).logarithmic(scale.axis.is_logarithmic());
    let response = kit::slider(ui, scale.axis.label(), slider.smart_aim(false));
    if let Some(mark) = mark {
        slider_mark_ui(ui, response.rect, mark);
    }
    if value != current {
        let by_pointer = response.interact_pointer_pos().is_some();
        let stop = if by_pointer { scale.nearest(scale.axis.position(value)) } else { scale.step(current, value) };
        scale.apply(stop, settings);
    }
}
