//! The settings that a user chose, as chosen: an unset value stays unset until an estimate resolves it.

use super::value::size_bytes;
use super::{Export, Kind, Loader, Setting, SettingError, SettingValue};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    loader: &'static Loader,
    /// In the order given, which decides between tensor overrides.
    chosen: Vec<(&'static Setting, SettingValue)>,
    /// Values, by id, that only other loaders have a use for.
    dormant: Vec<(String, SettingValue)>,
    /// Flags that change no memory, with their values.
    pub passed_through: Vec<String>,
    /// Those of other programs, by the program's name.
    passed_elsewhere: Vec<(&'static [String], Vec<String>)>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::of(Loader::llama_cpp())
    }
}

impl Settings {
    pub fn of(loader: &'static Loader) -> Self {
        Self {
            loader,
            chosen: Vec::new(),
            dormant: Vec::new(),
            passed_through: Vec::new(),
            passed_elsewhere: Vec::new(),
        }
    }

    /// The reverse of [`kept`](Self::kept).
    pub(super) fn from_kept(loader: &'static Loader, values: Vec<(String, SettingValue)>) -> Self {
        let mut settings = Self { dormant: values, ..Self::of(loader) };
        settings.set_loader(loader);
        settings
    }

    pub fn loader(&self) -> &'static Loader {
        self.loader
    }

    /// No value is lost: those that `loader` cannot take wait for one that can.
    pub fn set_loader(&mut self, loader: &'static Loader) {
        let old = std::mem::replace(self, Self::of(loader));
        for (id, value) in old.kept().map(|(id, value)| (id.to_owned(), value.clone())) {
            let setting = loader.setting(&id).filter(|setting| !matches!(setting.kind, Kind::Shorthand { .. }));
            match setting.and_then(|setting| Some((setting, setting.parse(&value.to_string()).ok()??))) {
                Some((setting, value)) => self.take(setting, Some(value)),
                None => self.dormant.push((id, value)),
            }
        }
        self.passed_elsewhere = old.passed_elsewhere;
        self.passed_elsewhere.push((&old.loader.table().program, old.passed_through));
        let own = self.passed_elsewhere.iter().position(|(program, _)| **program == loader.table().program);
        self.passed_through = own.map(|index| self.passed_elsewhere.remove(index).1).unwrap_or_default();
        self.passed_elsewhere.retain(|(_, flags)| !flags.is_empty());
    }

    /// Every value by its setting's id, whether or not this loader has a use for it.
    pub fn kept(&self) -> impl Iterator<Item = (&str, &SettingValue)> {
        let dormant = self.dormant.iter().map(|(id, value)| (id.as_str(), value));
        dormant.chain(self.chosen.iter().map(|(setting, value)| (setting.id.as_str(), value)))
    }

    pub fn kept_value(&self, id: &str) -> Option<&SettingValue> {
        self.value(id).or_else(|| self.kept().find(|(kept, _)| *kept == id).map(|(_, value)| value))
    }

    pub fn chosen(&self) -> &[(&'static Setting, SettingValue)] {
        &self.chosen
    }

    pub fn is_set(&self, id: &str) -> bool {
        self.value(id).is_some()
    }

    /// Replaces the setting's value; `None` leaves it to the runtime.
    pub fn set(&mut self, id: &str, value: Option<SettingValue>) {
        self.dormant.retain(|(dormant, _)| dormant != id);
        let Some(setting) = self.loader.setting(id) else {
            return self.dormant.extend(value.map(|value| (id.to_owned(), value)));
        };
        if let Kind::Shorthand { of, pairs } = &setting.kind {
            return self.follow_shorthand(of, pairs, value == Some(SettingValue::Switch(true)));
        }
        let is_this = |entry: &(&Setting, SettingValue)| std::ptr::eq(entry.0, setting);
        let place = self.chosen.iter().position(is_this).unwrap_or(self.chosen.len());
        self.chosen.retain(|entry| !is_this(entry));
        if let Some(value) = value {
            self.chosen.insert(place, (setting, value));
        }
    }

    pub fn set_count(&mut self, id: &str, count: u64) {
        self.set(id, Some(SettingValue::Count(count as i64)));
    }

    #[must_use]
    pub fn with_count(&self, id: &str, count: u64) -> Self {
        let mut changed = self.clone();
        changed.set_count(id, count);
        changed
    }

    /// Sets a value as a person types it. On an error the old value stays.
    pub fn set_typed(&mut self, id: &str, text: &str) -> Result<(), SettingError> {
        let sampler = || Loader::every_sampler().iter().find(|sampler| sampler.id == id);
        if let Some(setting) = self.loader.setting(id).or_else(sampler) {
            self.set(id, setting.parse(text)?);
        }
        Ok(())
    }

    /// Takes one more occurrence of a flag: a list grows, and any other value is replaced.
    pub(super) fn take(&mut self, setting: &'static Setting, value: Option<SettingValue>) {
        match setting.kind {
            Kind::List { .. } => self.chosen.extend(value.map(|value| (setting, value))),
            _ => self.set(&setting.id, value),
        }
    }

    /// The chosen value, or else the default.
    pub fn integer(&self, id: &str) -> Option<i64> {
        match (self.value(id), self.kind(id)?) {
            (Some(SettingValue::Count(count)), _) => Some(*count),
            (_, Kind::Count { default, .. }) => *default,
            _ => None,
        }
    }

    pub fn count(&self, id: &str) -> Option<u64> {
        self.integer(id)?.try_into().ok()
    }

    pub fn decimal(&self, id: &str) -> Option<f64> {
        match (self.value(id), self.kind(id)?) {
            (Some(SettingValue::Decimal(number)), _) | (_, Kind::Number { default: number, .. }) => Some(*number),
            _ => None,
        }
    }

    pub fn is_on(&self, id: &str) -> bool {
        match (self.value(id), self.kind(id)) {
            (Some(value), _) => *value == SettingValue::Switch(true),
            (_, Some(Kind::Shorthand { of, pairs })) => pairs.iter().any(|(_, on)| *on == self.shown(of)),
            (_, kind) => matches!(kind, Some(Kind::Switch { default: true, .. })),
        }
    }

    /// In bytes.
    pub fn sizes(&self, id: &str) -> Vec<u64> {
        self.items(id).filter_map(size_bytes).collect()
    }

    /// The chosen text or choice, or else the default.
    pub fn text(&self, id: &str) -> Option<&str> {
        match (self.value(id), self.kind(id)?) {
            (Some(SettingValue::Text(text)), _) => Some(text),
            (_, Kind::Choice { default, .. }) => default.as_deref(),
            _ => None,
        }
    }

    /// The items of a list, over all the times that its flag was given.
    pub fn items<'a>(&'a self, id: &'a str) -> impl Iterator<Item = &'a str> {
        self.chosen.iter().filter(move |(setting, _)| setting.id == id).flat_map(|(_, value)| value.items())
    }

    /// The runtime's flags for these settings.
    pub fn to_args(&self) -> Vec<String> {
        let has_base = self.decimal("rope_freq_base").is_some_and(|base| base > 0.0);
        let chosen = self.chosen.iter().filter(|(setting, _)| !(has_base && setting.export == Export::RopeBase));
        chosen.flat_map(|(setting, value)| setting.to_args(value)).chain(self.passed_through.iter().cloned()).collect()
    }

    /// Moves the settings named to the front, in that order.
    pub fn lead_with(&mut self, ids: &[&str]) {
        self.chosen.sort_by_key(|(setting, _)| ids.iter().position(|id| *id == setting.id).unwrap_or(ids.len()));
    }

    fn follow_shorthand(&mut self, id: &str, pairs: &[(String, String)], is_on: bool) {
        let now = self.shown(id);
        let next = pairs
            .iter()
            .find_map(|(off, on)| if is_on { (*off == now).then_some(on) } else { (*on == now).then_some(off) });
        let next = next.or(pairs.first().map(|(_, on)| on).filter(|_| is_on && pairs.iter().all(|(_, on)| *on != now)));
        if let Some(next) = next {
            self.set_typed(id, next).ok();
        }
    }

    fn shown(&self, id: &str) -> String {
        self.value(id).map(ToString::to_string).unwrap_or_default()
    }

    /// `None` for a setting that this loader lacks, which is then off, empty or unset.
    fn kind(&self, id: &str) -> Option<&'static Kind> {
        self.loader.setting(id).map(|setting| &setting.kind)
    }

    fn value(&self, id: &str) -> Option<&SettingValue> {
        self.chosen.iter().find(|(setting, _)| setting.id == id).map(|(_, value)| value)
    }
}
